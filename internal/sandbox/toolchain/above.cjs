// Yarn reads settings in every folder above the workspace, and stops at a file that hb's
// sandbox keeps closed. This makes such a file look empty. The home folder has a copy without logins.
const fs = require("fs");

function isClosedSettings(path) {
  if (typeof path !== "string" || !/\/\.(npmrc|yarnrc|yarnrc\.yml)$/.test(path)) return false;
  try {
    fs.closeSync(fs.openSync(path, "r"));
    return false;
  } catch (error) {
    return error.code === "EACCES" || error.code === "EPERM";
  }
}

for (const name of ["readFile", "readFileSync"]) {
  const read = fs[name];
  fs[name] = (path, ...rest) => read(isClosedSettings(path) ? "/dev/null" : path, ...rest);
}
