// The same files as Python's `lessonflow.languages` reads. The build lists them, so a new language needs no code.
import languages from "lessonflow:languages";
import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import english from "../../lessonflow/languages/en.json";

export type PhraseKey = keyof typeof english;
export type Translate = (key: PhraseKey, values?: Record<string, string | number>) => string;

export const LanguageContext = createContext("en");
export const LANGUAGE_CODES = Object.keys(languages);

const phraseTables: Record<string, Record<string, string>> = { en: english };

/** Returns the name of `language` in that language, without loading its phrases. */
export const getLanguageName = (language: string) => languages[language]?.name ?? language;

/** Never rejects: if the import fails, the phrases stay English until a later call succeeds. */
export async function loadLanguage(language: string) {
  const module = await languages[language]?.importTable?.().catch(console.error);
  if (module) phraseTables[language] = module.default;
}

/** Returns a function that fills in each `{name}` of a phrase. It uses English until `language` is loaded. */
export function createTranslator(language: string): Translate {
  const formatValue = (value: string | number) => (typeof value === "number" ? value.toLocaleString(language) : value);
  return (key, values = {}) =>
    (phraseTables[language] ?? english)[key].replace(/\{(\w+)\}/g, (placeholder, name) =>
      formatValue(values[name] ?? placeholder),
    );
}

/** Loads `language`, and returns it once it is loaded. Until then it returns the previous language. */
export function useLoadedLanguage(language: string): string {
  const isLoaded = language in phraseTables;
  const [previousLanguage, setPreviousLanguage] = useState(isLoaded ? language : "en");
  useLayoutEffect(() => {
    if (isLoaded) return setPreviousLanguage(language);
    let isCurrent = true;
    void loadLanguage(language).then(() => isCurrent && setPreviousLanguage(language));
    return () => void (isCurrent = false);
  }, [language, isLoaded]);
  return isLoaded ? language : previousLanguage;
}

export const usePhrases = () => createTranslator(useLoadedLanguage(useContext(LanguageContext)));
