// Imported when the first formula is displayed.
import katex from "katex";
import css from "lessonflow:katex-styles";

document.head.append(Object.assign(document.createElement("style"), { textContent: css }));

export const renderFormula = (formula: string, displayMode: boolean) =>
  katex.renderToString(formula, { displayMode, throwOnError: false, strict: false, maxSize: 10 });
