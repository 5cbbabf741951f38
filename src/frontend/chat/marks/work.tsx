// A learner's work, or their answer to one question, as the model received it, with the evidence highlighted.
import { Paperclip } from "lucide";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../../shared/controls";
import { downloadEncoded } from "../../shared/download";
import { usePhrases } from "../../shared/phrases";
import type { Sheet } from "./sheet";
import type { WorkView } from "./views.gen";

type Span = [start: number, end: number];

/** Return the span of `quote` in `text`, ignoring whitespace and case. A whole-word match is preferred. */
function findQuote(text: string, quote: string): Span | undefined {
  const characters = [...quote.normalize().replace(/\s/g, "")].slice(0, 2000);
  const quotePattern = characters.map((character) => character.replace(/[$()*+./?[\\\]^{|}]/, "\\$&")).join("\\s*");
  for (const pattern of quotePattern ? [`(?<![\\p{L}\\p{N}])${quotePattern}(?![\\p{L}\\p{N}])`, quotePattern] : []) {
    const match = new RegExp(pattern, "iu").exec(text);
    if (match) return [match.index, match.index + match[0].length];
  }
}

interface Props {
  sheet: Sheet;
  work: WorkView;
  /** Initially, display only the answer to the question at this index. */
  questionIndex?: number;
  quotes: string[];
  active: string;
}

export function Work({ sheet, work, questionIndex, quotes, active }: Props) {
  const t = usePhrases();
  const [isExpandedByUser, setExpanded] = useState(false);
  const isExpanded = isExpandedByUser || questionIndex === undefined;
  const answer = isExpanded ? work.whole : work.answers[questionIndex];
  const { text: rawText, images } = answer ?? work.whole;
  const text = rawText.normalize();
  const spans = quotes.map((quote) => findQuote(text, quote)).filter((span) => !!span);
  const current = findQuote(text, active);
  const boundaries = [...new Set([0, ...spans.flat(), text.length])].sort((a, b) => a - b);
  const isTruncated = rawText.trim() !== work.whole.text.trim();
  const containsOffset = (span: Span | undefined, offset: number) => !!span && span[0] <= offset && offset < span[1];
  const ref = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => {
    if (questionIndex === undefined) ref.current!.querySelector(".lf-current")?.scrollIntoView({ block: "nearest" });
  }, [active]);
  const saveOriginal = async (name: string, digest: string) =>
    downloadEncoded(name, (await sheet.fetchFile(digest))?.split(",")[1]);
  return (
    <>
      {!answer && <p class="lf-hint">{t("marks.unsplitAnswer")}</p>}
      {!text.trim() && <p class="lf-hint">{t("marks.noAnswer")}</p>}
      <p class="lf-written mathjax_ignore" ref={ref}>
        {boundaries.slice(0, -1).map((start, index) => {
          const segment = text.slice(start, boundaries[index + 1]);
          if (!spans.some((span) => containsOffset(span, start))) return segment;
          return <mark class={containsOffset(current, start) ? "lf-current" : undefined}>{segment}</mark>;
        })}
      </p>
      {images.map((digest, index) => (
        <WorkImage key={digest} sheet={sheet} digest={digest} number={index + 1} />
      ))}
      <div class="lf-row lf-work-links">
        {isTruncated && <Button variant="quiet" label={t("marks.wholeWork")} onClick={() => setExpanded(true)} />}
        {!isTruncated &&
          work.originals.map(([name, digest]) => (
            <Button key={digest} icon={Paperclip} label={name} onClick={() => saveOriginal(name, digest)} />
          ))}
      </div>
    </>
  );
}

function WorkImage({ sheet, digest, number }: { sheet: Sheet; digest: string; number: number }) {
  const t = usePhrases();
  const [dataUrl, setDataUrl] = useState<string>();
  useEffect(() => void sheet.fetchFile(digest).then(setDataUrl), [digest]);
  return dataUrl?.startsWith("data:image/") ? <img src={dataUrl} alt={t("marks.image", { number })} /> : null;
}
