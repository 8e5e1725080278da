// Node loads this into a copy that runs on a mock model. It appends one JSON line for each call of a plugin, each start
// of an MCP server and each refused connection. plugin_trace.py writes the settings and reads the lines.
const { AsyncLocalStorage } = require("node:async_hooks");
const fs = require("node:fs");
const Module = require("node:module");

const settings = JSON.parse(fs.readFileSync(`${__dirname}/tracer.json`, "utf8"));
const runningPlugin = new AsyncLocalStorage();

function record(kind, owner, fields) {
  fs.appendFileSync(settings.file, `${JSON.stringify({ kind, owner, at: Date.now(), ...fields })}\n`);
}

require("./network_guard.cjs")(settings, runningPlugin, record);

// Plugins

function listStrings(value, depth = 2) {
  if (typeof value === "string") return [value];
  return depth && value && typeof value === "object" ? Object.values(value).flatMap(v => listStrings(v, depth - 1)) : [];
}

// `finish` is given the callback's result, and may replace its members.
function traceCallback(plugin, hook, callback, finish = result => ({ texts: listStrings(result) })) {
  return new Proxy(callback, {
    apply(target, self, args) {
      const at = Date.now();
      let result, returned;
      const end = value => record("hook", plugin, { hook, at, returned, end: Date.now(), ...finish(value) });
      const fail = () => (record("threw", plugin), end());
      try {
        result = runningPlugin.run(plugin, () => Reflect.apply(target, self, args));
      } catch (error) {
        returned = Date.now();
        fail();
        throw error;
      }
      returned = Date.now();
      if (!(result instanceof Promise)) return end(result), result;
      // A hook that OpenClaw gives up on may never end.
      record("hook", plugin, { hook, at, returned });
      result.then(end, fail);
      return result;
    },
  });
}

const nameTools = tools => ({ tools: [tools].flat().map(tool => tool?.name).filter(Boolean) });

function traceContextEngine(plugin, engine) {
  for (const method of ["bootstrap", "ingest", "assemble"]) {
    if (typeof engine?.[method] !== "function") continue;
    const added = result => ({ texts: listStrings(result?.systemPromptAddition) });
    Reflect.set(engine, method, traceCallback(plugin, method, engine[method], added));
  }
  return {};
}

function traceArgument(plugin, method, args, argument) {
  if (method === "registerTool" && argument === args[0]) {
    if (typeof argument === "function") return traceCallback(plugin, "tools", argument, nameTools);
    record("hook", plugin, { hook: "tools", returned: Date.now(), end: Date.now(), ...nameTools(argument) });
  }
  if (method === "registerMemoryCapability" && argument?.promptBuilder) {
    return { ...argument, promptBuilder: traceCallback(plugin, "memory_prompt", argument.promptBuilder) };
  }
  if (method === "registerService" && argument?.start) {
    Reflect.set(argument, "start", traceCallback(plugin, "service", argument.start, () => ({})));
  }
  if (typeof argument !== "function") return argument;
  if (method === "on" || method === "registerHook") return traceCallback(plugin, String(args[0]), argument);
  if (method === "registerContextEngine") {
    return traceCallback(plugin, "context_engine", argument, engine => traceContextEngine(plugin, engine));
  }
  return method.startsWith("registerMemoryPrompt") ? traceCallback(plugin, "memory_prompt", argument) : argument;
}

globalThis[Symbol.for("clawprof.register")] = (register, api) => {
  const traced = new Proxy(api, {
    get(target, method) {
      const member = target[method];
      if (typeof member !== "function" || !/^(on|register.*)$/.test(String(method))) return member;
      return (...args) => member(...args.map(argument => traceArgument(api.id, method, args, argument)));
    },
  });
  return runningPlugin.run(api.id, register, traced);
};

// MCP servers

function nameServer(transport) {
  const urls = Object.values(transport ?? {}).filter(value => value instanceof URL);
  const byUrl = Object.keys(settings.serverUrls).find(name => urls.some(url => url.href.startsWith(settings.serverUrls[name])));
  return transport?.serverParams?.env?.[settings.serverVariable] ?? byUrl;
}

globalThis[Symbol.for("clawprof.mcp")] = Client => {
  for (const method of ["connect", "request"]) {
    const original = Client.prototype[method];
    Client.prototype[method] = function (...args) {
      const server = nameServer(method === "connect" ? args[0] : this.transport);
      const at = Date.now();
      const result = original.apply(this, args);
      const end = () => record("server", server, { hook: args[0]?.method ?? method, at, end: Date.now() });
      if (server) record("server", server, { hook: args[0]?.method ?? method, at }), result.then(end, end);
      return result;
    };
  }
};

// OpenClaw has no interface for timing a plugin or a server, so two of its modules are changed as they are loaded.
// Every tested release hands a plugin its API with this call.
const REGISTER_CALL = "register(guarded.api)";
Module.registerHooks?.({
  load(url, context, nextLoad) {
    const loaded = nextLoad(url, context);
    if (url.endsWith("/@modelcontextprotocol/sdk/dist/esm/client/index.js")) {
      return { ...loaded, source: `${loaded.source}\nglobalThis[Symbol.for("clawprof.mcp")](Client);` };
    }
    if (!url.includes("/openclaw/dist/") || !loaded.source?.includes?.(REGISTER_CALL)) return loaded;
    const traced = 'globalThis[Symbol.for("clawprof.register")](register, guarded.api)';
    return { ...loaded, source: String(loaded.source).replaceAll(REGISTER_CALL, traced) };
  },
});
