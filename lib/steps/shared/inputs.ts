import { Buffer } from "node:buffer";

/** A file that a step's agent must know. Its text is null if it is too long for the prompt, and only named there. */
export interface Input {
  path: string;
  text: string | null;
}

/** The files with their texts, in order, as long as those fit in `limit` bytes. One that does not fit takes no room. */
export function fitInputs(files: { path: string; text: string }[], limit: number): Input[] {
  let room = limit;
  return files.map(({ path, text }) => {
    const size = Buffer.byteLength(text);
    if (size > room) return { path, text: null };
    room -= size;
    return { path, text };
  });
}
