import type { IconNode } from "lucide";
import { useRef } from "preact/hooks";
import { Button } from "./controls";

export const CHUNK_SIZE = 1 << 20;

/** Sends `file` in chunks, as Jupyter closes the connection on a message over 10 MB. Returns the last result. */
export async function sendInChunks<T>(file: File, sendChunk: (chunk: ArrayBuffer, offset: number) => Promise<T>) {
  let result: T | undefined;
  for (let offset = 0; offset < file.size; offset += CHUNK_SIZE) {
    result = await sendChunk(await file.slice(offset, offset + CHUNK_SIZE).arrayBuffer(), offset);
  }
  return result;
}

interface Props {
  label: string;
  icon: IconNode;
  accept: string[];
  multiple?: boolean;
  iconOnly?: boolean;
  onFiles: (files: File[]) => void;
}

export function FileButton({ accept, multiple, onFiles, ...buttonProps }: Props) {
  const input = useRef<HTMLInputElement>(null);
  function onChange() {
    const files = [...input.current!.files!];
    input.current!.value = "";
    if (files.length) onFiles(files);
  }
  return (
    <>
      <Button {...buttonProps} onClick={() => input.current!.click()} />
      <input ref={input} type="file" hidden accept={accept.join()} multiple={multiple} onChange={onChange} />
    </>
  );
}
