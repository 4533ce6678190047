import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import type { Api } from "./api";

const CHUNK_BYTES = 1_000_000; // Under the 1 MiB that nginx allows a request by default.

/** Makes one call, and repeats it while the server cannot be reached. */
export type Persist = <T>(call: (options: { signal: AbortSignal }) => Promise<T>) => Promise<T>;

/** Gives the upload's id. The hash is not the browser's own, which takes no chunks and needs TLS. */
export async function upload(
  api: Api,
  session: string,
  file: Blob,
  persist: Persist,
  onSent: (bytes: number) => void,
): Promise<string> {
  const sizeBytes = BigInt(file.size);
  const { uploadId } = await persist((how) => api.uploads.startUpload({ session, sizeBytes }, how));
  try {
    const hash = sha256.create();
    for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
      const data = new Uint8Array(await file.slice(offset, offset + CHUNK_BYTES).arrayBuffer());
      hash.update(data);
      const chunk = { session, uploadId, offsetBytes: BigInt(offset), data };
      await persist((how) => api.uploads.writeUpload(chunk, how));
      onSent(data.length);
    }
    const finish = { session, uploadId, sha256: bytesToHex(hash.digest()) };
    await persist((how) => api.uploads.finishUpload(finish, how));
    return uploadId;
  } catch (error) {
    discardUpload(api, session, uploadId);
    throw error;
  }
}

export function discardUpload(api: Api, session: string, uploadId: string): void {
  // If this fails, the upload expires by itself.
  api.uploads.deleteUpload({ session, uploadId }).catch(() => undefined);
}
