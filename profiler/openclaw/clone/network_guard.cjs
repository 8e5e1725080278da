// Keeps a copy that runs on a mock model from reaching anything but the `allowed` addresses, each a host and a port.
// Hundreds of test turns must not fill the user's memory service, or be billed through a plugin's own key.
const childProcess = require("node:child_process");
const dns = require("node:dns");
const Module = require("node:module");
const net = require("node:net");

// A program that a plugin starts is given a proxy at which nothing listens.
const DEAD_PROXY = { no_proxy: "", NO_PROXY: "", NODE_USE_ENV_PROXY: "1" };
for (const name of ["http_proxy", "https_proxy", "all_proxy"]) {
  DEAD_PROXY[name] = DEAD_PROXY[name.toUpperCase()] = "http://127.0.0.1:1";
}
// These plugins start Codex and Claude Code, which have to reach the mock.
const RUNTIME_PLUGINS = ["codex", "anthropic"];
const normalise = host => (/^(localhost|::1)$/.test(host) ? "127.0.0.1" : host);

module.exports = ({ allowed, pluginFolders }, runningPlugin, record) => {
  // What a plugin does while it is imported is known only by the stack.
  function findPlugin() {
    const stack = runningPlugin.getStore() ? "" : new Error().stack;
    return runningPlugin.getStore() ?? Object.keys(pluginFolders).find(id => stack.includes(`/${pluginFolders[id]}/`));
  }

  const isInPlugin = () => ![undefined, ...RUNTIME_PLUGINS].includes(findPlugin());
  const fetch = globalThis.fetch;
  globalThis.fetch = (...args) => runningPlugin.run(findPlugin(), fetch, ...args);

  function refuse() {
    record("refused", findPlugin() ?? "");
    return Object.assign(new Error("A private copy may not reach this service."), { code: "ECONNREFUSED" });
  }

  const connect = net.Socket.prototype.connect;
  net.Socket.prototype.connect = function (...args) {
    const [{ path, host, port }] = Array.isArray(args[0]) ? args[0] : net._normalizeArgs(args);
    if (path || allowed.includes(`${normalise(host ?? "localhost")}:${port}`)) return connect.apply(this, args);
    const refusal = refuse();
    this.connecting = true;
    setImmediate(() => this.destroy(refusal));
    return this;
  };

  // OpenClaw's own fetch looks a name up before it connects.
  const lookup = dns.promises.lookup;
  dns.promises.lookup = async (host, ...rest) => {
    if (net.isIP(host) || allowed.some(address => address.startsWith(`${normalise(host)}:`))) return lookup(host, ...rest);
    throw refuse();
  };

  function addProxy(env) {
    record("program", findPlugin());
    return { ...env, ...DEAD_PROXY };
  }

  const spawn = childProcess.ChildProcess.prototype.spawn;
  childProcess.ChildProcess.prototype.spawn = function (options) {
    if (!isInPlugin()) return spawn.call(this, options);
    const env = Object.fromEntries((options.envPairs ?? []).map(pair => pair.split(/=(.*)/s)));
    return spawn.call(this, { ...options, envPairs: Object.entries(addProxy(env)).map(pair => pair.join("=")) });
  };

  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    const run = childProcess[name];
    childProcess[name] = (...args) => {
      if (!isInPlugin()) return run(...args);
      const options = args.find(argument => argument?.constructor === Object);
      const others = args.filter(argument => argument && argument !== options);
      return run(...others, { ...options, env: addProxy(options?.env ?? process.env) });
    };
  }
  Module.syncBuiltinESMExports();
};
