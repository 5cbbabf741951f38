// Builds the widgets and the served page into the package, each with a manifest (widgets.json, page.json) for Python.
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { build } from "esbuild";

const STATIC_DIRECTORY = "../lessonflow/widgets/static";
const LANGUAGE_DIRECTORY = resolve("../lessonflow/languages");
const languageCodes = (await readdir(LANGUAGE_DIRECTORY))
  .filter((name) => name.endsWith(".json"))
  .map((name) => basename(name, ".json"));

/** Returns a plugin for the module `lessonflow:<name>`, whose source `generateModule` returns. */
function defineVirtualModule(name, generateModule) {
  return {
    name,
    setup(bundler) {
      bundler.onResolve({ filter: new RegExp(`^lessonflow:${name}$`) }, ({ path }) => ({ path, namespace: name }));
      bundler.onLoad({ filter: /./, namespace: name }, generateModule);
    },
  };
}

const languagesPlugin = defineVirtualModule("languages", async () => {
  const entries = languageCodes.map(async (code) => {
    const table = JSON.parse(await readFile(`${LANGUAGE_DIRECTORY}/${code}.json`, "utf8"));
    // English is the fallback, which shared/phrases.ts imports statically.
    const loader = code === "en" ? "undefined" : `() => import("./${code}.json")`;
    return `"${code}": { name: ${JSON.stringify(table["language.name"])}, importTable: ${loader} }`;
  });
  return { contents: `export default { ${await Promise.all(entries)} }`, resolveDir: LANGUAGE_DIRECTORY };
});

// As a string, because esbuild would merge a lazily imported stylesheet into the entry point's.
// KaTeX lists each font in three formats, and every supported browser reads WOFF2.
const katexStylesPlugin = defineVirtualModule("katex-styles", async () => {
  const path = resolve("node_modules/katex/dist/katex.min.css");
  const css = (await readFile(path, "utf8")).replace(/,url\([^)]+\.(woff|ttf)\) format\("\w+"\)/g, "");
  const imports = [];
  const expression = JSON.stringify(css).replace(/url\((fonts\/[^)]+)\)/g, (_, font) => {
    const identifier = `font${imports.length}`;
    imports.push(`import ${identifier} from "./${font}";`);
    return `url(" + new URL(${identifier}, import.meta.url) + ")`;
  });
  return { contents: `${imports.join("")} export default ${expression}`, resolveDir: dirname(path) };
});

const COMMON_OPTIONS = { bundle: true, minify: true, format: "esm", target: "es2022" };

function createManifest(outputs, entryNames) {
  const findOutput = (suffix) => Object.keys(outputs).find((path) => outputs[path].entryPoint?.endsWith(suffix));
  const imports = Object.fromEntries(
    Object.entries(outputs).map(([path, output]) => [
      basename(path),
      output.imports.filter(({ kind }) => kind === "import-statement").map((module) => basename(module.path)),
    ]),
  );
  const listDependencies = (name) => imports[name].flatMap((module) => [module, ...listDependencies(module)]);
  const entries = entryNames.map((name) => {
    const path = findOutput(`${name}/index.tsx`);
    const dependencies = [...new Set(listDependencies(basename(path)))];
    return [name, { script: basename(path), style: basename(outputs[path].cssBundle), dependencies }];
  });
  const languages = languageCodes.flatMap((code) => {
    const path = findOutput(`/${code}.json`);
    return path ? [[code, basename(path)]] : [];
  });
  return { entries: Object.fromEntries(entries), imports, languages: Object.fromEntries(languages) };
}

async function buildTarget(target, entryNames, fontLoader, transformScript = (source) => source) {
  const { outputFiles, metafile } = await build({
    ...COMMON_OPTIONS,
    entryPoints: Object.fromEntries(entryNames.map((name) => [name, `${name}/index.tsx`])),
    entryNames: "[name]-[hash]",
    outdir: `${STATIC_DIRECTORY}/${target}`,
    loader: { ".woff2": fontLoader },
    plugins: [languagesPlugin, katexStylesPlugin],
    splitting: true,
    metafile: true,
    write: false,
  });
  await mkdir(`${STATIC_DIRECTORY}/${target}`, { recursive: true });
  for (const file of outputFiles) {
    await writeFile(file.path, file.path.endsWith(".js") ? transformScript(file.text) : file.contents);
  }
  await writeFile(`${STATIC_DIRECTORY}/${target}.json`, JSON.stringify(createManifest(metafile.outputs, entryNames)));
}

/** A widget's modules have blob: URLs, against which no relative URL resolves. See shared/kernel/modules.ts. */
const redirectDynamicImports = (source) =>
  source.replace(/\bimport\("\.\/([\w.-]+\.js)"\)/g, 'globalThis.lessonflowModules.importModule("$1")');

const widgetNames = (await readdir(".")).filter((name) => name !== "page" && existsSync(`${name}/index.tsx`));
await rm(STATIC_DIRECTORY, { recursive: true, force: true });
await Promise.all([
  buildTarget("widgets", widgetNames, "dataurl", redirectDynamicImports),
  buildTarget("page", ["page"], "file"),
  build({ ...COMMON_OPTIONS, entryPoints: ["shared/kernel/loader.ts"], outdir: `${STATIC_DIRECTORY}/widgets` }),
]);
