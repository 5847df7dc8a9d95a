// The translations of the end-user text.
/** @import { Messages } from "../../core.js" */
import de from "./locales/de.js";
import en from "./locales/en.js";
import es from "./locales/es.js";

/** @type {Record<string, Messages>} */
export const LOCALES = { en, de, es };

/** @param {readonly string[]} languages @param {Record<string, Messages>} [locales] @returns {Messages} */
export function selectMessages(languages, locales = LOCALES) {
  const subtags = languages.map((tag) => tag.toLowerCase().split(/[-_]/)[0]);
  const language = subtags.find((subtag) => Object.keys(locales).includes(subtag));
  return language ? locales[language] : en;
}

/**
 * Replaces each `{name}` in one pass, so values are never re-expanded.
 * @param {string} template @param {Record<string, unknown>} values
 */
export const formatMessage = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
