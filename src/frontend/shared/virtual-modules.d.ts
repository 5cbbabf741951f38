// The modules that build.mjs provides.
declare module "*.css";

declare module "lessonflow:languages" {
  const languages: Record<string, { name: string; importTable?: () => Promise<{ default: Record<string, string> }> }>;
  export default languages;
}

declare module "lessonflow:katex-styles" {
  const css: string;
  export default css;
}
