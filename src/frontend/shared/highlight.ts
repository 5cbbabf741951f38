// Imported when the first code block that names a language is displayed.
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import r from "highlight.js/lib/languages/r";
import sql from "highlight.js/lib/languages/sql";
import xml from "highlight.js/lib/languages/xml";

for (const [name, language] of Object.entries({ bash, c, java, javascript, json, python, r, sql, xml })) {
  hljs.registerLanguage(name, language);
}

/** Returns HTML, or "" for an unknown `language`. */
export const highlightCode = (code: string, language: string) =>
  hljs.getLanguage(language) ? hljs.highlight(code, { language }).value : "";
