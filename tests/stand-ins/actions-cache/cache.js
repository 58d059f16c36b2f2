// A stand-in for actions/cache that keeps real copies in the folder STAND_IN_CACHE. Like the real
// one it never replaces an entry, and takes the exact key, else the newest with a given prefix.
const fs = require("fs");
const path = require("path");

const store = process.env.STAND_IN_CACHE;
// The post step takes its key from the state that the first one left, but reads the path anew.
const key = process.env.STATE_CACHE_KEY || process.env.INPUT_KEY;
if (!process.env.INPUT_PATH) {
  throw new Error("Input required and not supplied: path");
}
const folder = path.resolve(process.env.GITHUB_WORKSPACE, process.env.INPUT_PATH);

exports.restore = () => {
  fs.appendFileSync(process.env.GITHUB_STATE, `CACHE_KEY=${key}\n`);
  const prefixes = [key, ...process.env["INPUT_RESTORE-KEYS"].split("\n").filter(Boolean)];
  if (prefixes.length > 10 || prefixes.some((each) => each.length > 512 || each.includes(","))) {
    throw new Error("the real service refuses these keys");
  }
  const age = (name) => -fs.statSync(path.join(store, name)).ctimeMs;
  const entries = fs.readdirSync(store).sort((a, b) => age(a) - age(b));
  const found = prefixes.map((prefix) => entries.find((name) => name.startsWith(prefix))).find(Boolean);
  if (found) {
    fs.cpSync(path.join(store, found), folder, { recursive: true, preserveTimestamps: true });
    fs.appendFileSync(process.env.GITHUB_OUTPUT, `cache-hit=${found === key}\n`);
  }
  console.log(found ? `Cache restored from key: ${found}` : "Cache not found");
};

exports.save = () => {
  const options = { recursive: true, preserveTimestamps: true, force: false, errorOnExist: true };
  fs.cpSync(folder, path.join(store, key), options);
  console.log(`Cache saved with key: ${key}`);
};
