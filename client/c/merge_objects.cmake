# cmake -DLINKER=ld -DNM=nm -DOBJCOPY=objcopy -DINPUTS=FILES -DOUTPUT=FILE -P merge_objects.cmake
#
# Links objects and archives into one ELF object, in which only the functions of trackd.h are
# global. A game that links it may therefore have an Abseil or an fmt of its own.
execute_process(COMMAND ${LINKER} -r --force-group-allocation --gc-sections --gc-keep-exported
                        ${INPUTS} -o ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)

# GCC's "unique" symbols can be made local only once they are weak.
execute_process(COMMAND ${NM} --defined-only ${OUTPUT} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " u [^\n]+" unique "${symbols}")
list(TRANSFORM unique REPLACE " u " --weaken-symbol=)
execute_process(COMMAND ${OBJCOPY} ${unique} ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)

execute_process(COMMAND ${OBJCOPY} --wildcard --keep-global-symbol=trackd_* ${OUTPUT}
                COMMAND_ERROR_IS_FATAL ANY)
