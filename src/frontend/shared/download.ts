export function downloadBlob(name: string, content: Blob) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

/** Downloads the base64 content `encoded`. Does nothing if it is undefined or empty. */
export function downloadEncoded(name: string, encoded: string | undefined) {
  if (encoded) downloadBlob(name, new Blob([Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0))]));
}
