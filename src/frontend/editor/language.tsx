// The editor uses its user's language, which may differ from the workflow's.
import { Check, Dot } from "lucide";
import { useEffect } from "preact/hooks";
import { useConnection, useView } from "../shared/connection";
import { getLanguageName, LANGUAGE_CODES, useLoadedLanguage, usePhrases } from "../shared/phrases";
import { createMenuItem, Menu } from "./menu";
import type { Point } from "./types";

const LANGUAGE_STORAGE_KEY = "lessonflow.language";

/** Returns the stored choice, else JupyterLab's language unless that is its default (English), else the browser's. */
function getPreferredLanguage(): string {
  const jupyterLanguage = document.documentElement.lang.replace(/^en\b.*/, "");
  const languageTags = [localStorage.getItem(LANGUAGE_STORAGE_KEY) ?? "", jupyterLanguage, ...navigator.languages];
  return (
    languageTags.map((tag) => tag.split(/[-_]/)[0].toLowerCase()).find((code) => LANGUAGE_CODES.includes(code)) ?? "en"
  );
}

/** Python translates problems and forms, so it holds the current language. */
export function useLanguage(): string {
  const kernel = useConnection();
  const language = useView("_language_code");
  useEffect(
    () => void (getPreferredLanguage() === language || kernel.call("_set_language", getPreferredLanguage())),
    [],
  );
  return useLoadedLanguage(language);
}

export function LanguageMenu({ at, onClose }: { at: Point; onClose: () => void }) {
  const kernel = useConnection();
  const t = usePhrases();
  const storedLanguage = localStorage.getItem(LANGUAGE_STORAGE_KEY) ?? "";
  const createLanguageItem = (code: string, label: string) =>
    createMenuItem(label, code === storedLanguage ? Check : Dot, () => {
      localStorage.setItem(LANGUAGE_STORAGE_KEY, code);
      kernel.call("_set_language", getPreferredLanguage());
    });
  const languageItems = LANGUAGE_CODES.map((code) => createLanguageItem(code, getLanguageName(code)));
  return (
    <Menu at={at} items={[createLanguageItem("", t("editor.followBrowser")), ...languageItems]} onClose={onClose} />
  );
}
