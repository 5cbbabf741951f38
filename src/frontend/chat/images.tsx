// A message's text, with the workflow's images in it.
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { Markdown } from "../shared/markdown";
import type { MessageView } from "./views.gen";

/** Resolves to an image's data URL. Without a loader, an image is displayed as its description. */
export type LoadImage = (messageId: string, target: string) => Promise<string | undefined>;
export const ImageLoaderContext = createContext<LoadImage | null>(null);

/** Returns a loader that requests each image once. A failed request is repeated for the next message. */
export function cacheImages(loadImage: LoadImage): LoadImage {
  const requests = new Map<string, ReturnType<LoadImage>>();
  return async (messageId, target) => {
    if (!requests.has(target)) requests.set(target, loadImage(messageId, target));
    const dataUrl = await requests.get(target);
    if (!dataUrl) requests.delete(target);
    return dataUrl;
  };
}

export function MessageText({ message: { id, text, images } }: { message: MessageView }) {
  const loadImage = useContext(ImageLoaderContext);
  const [dataUrls, setDataUrls] = useState<Record<string, string | undefined>>({});
  useEffect(() => {
    for (const target of images)
      loadImage?.(id, target).then((dataUrl) => setDataUrls((current) => ({ ...current, [target]: dataUrl })));
  }, [loadImage, images.join("\n")]);
  const sources = new Map(images.map((target) => [target, Object.hasOwn(dataUrls, target) ? dataUrls[target] : ""]));
  return <Markdown text={text} images={sources} />;
}
