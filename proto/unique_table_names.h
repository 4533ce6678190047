// Lets the files that Protobuf 3 generates be compiled as one. Each defines two static tables under
// the same names, so this gives them the file's own suffix. Only the build includes it.
#pragma once

#include <google/protobuf/generated_message_reflection.h>

#define TRACKD_PASTE(name, id) name##id
#define TRACKD_WITH_ID(name, id) TRACKD_PASTE(name, id)
#define schemas TRACKD_WITH_ID(schemas, TRACKD_FILE_ID)
#define file_default_instances TRACKD_WITH_ID(file_default_instances, TRACKD_FILE_ID)
