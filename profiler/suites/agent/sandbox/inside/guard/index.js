// OpenClaw's file tools run inside the gateway, so no mount can hide the gateway's own files from them. This does.
import { readlinkSync } from "node:fs";
import path from "node:path";

// Their arguments are commands or page addresses, or they only pass a call on.
const UNCHECKED = new Set(["exec", "process", "web_search", "web_fetch", "tool_call"]);
const TEXT = /^(content|old_?(text|string)|new_?(text|string)|message|prompt|task|text|query)$/i;

// Each link on the way to a file, and the file. The links count, since those of /proc lead anywhere.
function* route(target) {
  const ahead = target.split("/");
  let here = "/";
  for (let links = 0; ahead.length && links < 64; ) {
    const next = path.join(here, ahead.shift());
    try {
      const link = readlinkSync(next);
      yield next;
      ahead.unshift(...link.split("/"));
      here = path.isAbsolute(link) ? "/" : here;
      links += 1;
    } catch {
      here = next;
    }
  }
  yield here;
}

function* strings(value, name = "") {
  if (typeof value === "string" && value.length <= 4096 && !TEXT.test(name)) yield value;
  else if (value && typeof value === "object") for (const [key, item] of Object.entries(value)) yield* strings(item, key);
}

function readings(text, workspace) {
  let name = text.trim().replace(/^(MEDIA:\s*|@)/i, "").replace(/^~(?=\/|$)/, process.env.HOME);
  if (/^file:/i.test(name)) {
    try {
      name = decodeURIComponent(new URL(name).pathname);
    } catch {}
  }
  // A tool may tidy "link/.." away before the kernel sees it, or leave it.
  return [path.resolve(workspace, name), path.isAbsolute(name) ? name : `${workspace}/${name}`];
}

export default {
  id: "clawprof-guard",
  register(api) {
    const { workspace, closed, open } = api.pluginConfig;
    const within = (place, folders) => folders.some((folder) => `${place}/`.startsWith(`${folder}/`));
    const barred = (target) => [...route(target)].some((place) => within(place, closed) && !within(place, open));
    api.on("before_tool_call", ({ toolName, params, derivedPaths }) => {
      if (UNCHECKED.has(toolName)) return;
      const named = [...strings(params), ...(derivedPaths ?? [])];
      const refused = named.find((text) => readings(text, workspace).some(barred));
      if (refused) return { block: true, blockReason: `${refused} is outside the sandbox.` };
    });
  },
};
