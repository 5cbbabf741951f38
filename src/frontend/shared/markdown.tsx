import { tex } from "@mdit/plugin-tex";
import MarkdownIt from "markdown-it";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import "./markdown.css";

let math: typeof import("./math") | undefined;
let highlighter: typeof import("./highlight") | undefined;
const loadMath = async () => void (math = await import("./math"));
const loadHighlighter = async () => void (highlighter = await import("./highlight"));

/** The loaders of the modules that the current call of `renderMarkdown` lacks. */
const requiredLoaders = new Set<() => Promise<void>>();

// Raw HTML is displayed as text, and an image from an address becomes a link: loading it would send a request to its host.
const parser = new MarkdownIt({
  html: false,
  breaks: true,
  highlight(code, language) {
    if (language && !highlighter) requiredLoaders.add(loadHighlighter);
    return highlighter?.highlightCode(code, language) ?? "";
  },
})
  .disable("image")
  .use(tex, {
    delimiters: "all",
    render(formula: string, displayMode: boolean): string {
      if (math) return math.renderFormula(formula, displayMode);
      requiredLoaders.add(loadMath);
      const tag = displayMode ? "p" : "span";
      return `<${tag}>${parser.utils.escapeHtml(formula)}</${tag}>`;
    },
  });

// In 2*3*4 and x**2 the asterisks are operators, which Markdown would parse as emphasis and remove.
parser.inline.ruler.before("emphasis", "arithmetic", (state, silent) => {
  if (state.src[state.pos] !== "*" || !/[\w)\]²³π]/.test(state.src[state.pos - 1] ?? "")) return false;
  const stars = /^(\*(?=[\w(√π]|-\d)|\*\*(?=\d))/.exec(state.src.slice(state.pos, state.pos + 4))?.[0];
  if (!stars) return false;
  if (!silent) state.pending += stars;
  state.pos += stars.length;
  return true;
});

/** By Markdown target, the data URL of each image that may be displayed. One that has none shows its description. */
type ImageSources = Map<string, string | undefined>;
// `workflow/images.py` has the same pattern.
const IMAGE_PATTERN = /!\[([^\]\n]*)\]\(((?:[^()\n]|\([^()\n]*\))*)\)/y;

parser.inline.ruler.before("link", "listed_image", (state, silent) => {
  if (state.src[state.pos] !== "!") return false;
  IMAGE_PATTERN.lastIndex = state.pos;
  const [source, description, target] = IMAGE_PATTERN.exec(state.src) ?? [];
  const images = state.env.images as ImageSources | undefined;
  if (!source || !images?.has(target)) return false;
  const dataUrl = images.get(target);
  if (!silent && dataUrl?.startsWith("data:image/")) {
    state.push("listed_image", "img", 0).attrs = [
      ["src", dataUrl],
      ["alt", description],
    ];
  } else if (!silent) state.pending += `[${description || target}]`;
  state.pos += source.length;
  return true;
});

parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
parser.renderer.rules.link_open = (tokens, index, options, _, renderer) => {
  tokens[index].attrSet("target", "_blank");
  tokens[index].attrSet("rel", "noopener noreferrer");
  return renderer.renderToken(tokens, index, options);
};

/** Formulas and code are plain text in `html` for as long as `loaders` is not empty. */
function renderMarkdown(text: string, images?: ImageSources) {
  requiredLoaders.clear();
  // A block that scrolls horizontally has to be reachable by keyboard.
  const html = parser.render(text, { images }).replace(/<(pre|table)>/g, '<$1 tabindex="0">');
  return { html, loaders: [...requiredLoaders] };
}

export function Markdown({ text, images }: { text: string; images?: ImageSources }) {
  const [loadCount, setLoadCount] = useState(0);
  const imageKey = [...(images?.values() ?? [])].map((dataUrl) => dataUrl?.length).join();
  const { html, loaders } = useMemo(() => renderMarkdown(text, images), [text, loadCount, imageKey]);
  useLayoutEffect(() => {
    for (const loadModule of loaders) loadModule().then(() => setLoadCount((count) => count + 1), console.error);
  }, [loaders]);
  return <div class="lf-markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
