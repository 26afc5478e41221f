// node in_pyodide.mjs PYODIDE_FOLDER SCRIPT FILE...: runs SCRIPT in Pyodide with NumPy, beside the files.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, script, ...files] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(folder, "node_modules/pyodide/pyodide.mjs")));
const pyodide = await loadPyodide();
const wheel = readdirSync(folder).find((name) => /^numpy.*\.whl$/.test(name));
await pyodide.loadPackage(join(folder, wheel), { messageCallback: () => {} });
for (const file of files) pyodide.FS.writeFile(basename(file), readFileSync(file));
pyodide.runPython(readFileSync(script, "utf8"));
