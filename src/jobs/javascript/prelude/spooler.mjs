// The four globals, and the tools that they make.
export default function (native, parts) {
  const { kind, once, readable, newSet, sharedSet, log, job, chain, serviceMembers, stepOrder, newOrder } = parts;
  const SIGKILL = 9;

  const stylesheet = kind(() => ({
    load_file: (state, path) => load(state, "load_file", path),
    load_xml: (state, xml) => load(state, "load_xml", xml),
    apply_xml(state, xml) {
      if (!state.compiled) throw new TypeError("the stylesheet is not loaded; call load_file() or load_xml()");
      return state.compiled("apply", xml);
    },
    close: (state) => void (state.compiled = null),
  }));

  function load(state, how, source) {
    state.compiled = native.stylesheet(how, source);
    return stylesheet(state);
  }

  function running(state) {
    if (!state.process) throw new TypeError("the subprocess has not been started");
    return state.process;
  }

  const subprocess = kind(() => ({
    set_environment: (state, name, value) => void state.variables.push(name, value),
    start(state, command) {
      const words = Array.isArray(command) ? command : ["/bin/sh", "-c", command];
      state.process = native.subprocess("start", words.length, ...words, ...state.variables);
    },
    wait_for_termination: (state, seconds) => running(state)("wait", seconds ?? Infinity),
    ...readable("pid terminated exit_code termination_signal", (state, name) => running(state)(name)),
    kill: (state, signal) => void running(state)("kill", signal || SIGKILL),
    close() {},
  }));

  const taskError = kind(() => ({
    ...readable("code text is_error", (state, name) => state[name]),
    toString: (state) => state.text,
  }));

  function error() {
    const [code, text] = native.task("error") ?? ["", ""];
    return taskError({ code, text, is_error: code !== "" });
  }

  const ownJob = once(job);

  const task = kind(() => ({
    order: { get: () => (native.order("exists") ? stepOrder() : null) },
    params: { get: once(() => sharedSet("task")) },
    ...readable("id stdout_text stderr_text", (_, name) => native.task(name)),
    job: { get: ownJob },
    exit_code: { get: () => native.task("exit_code"), set: (_, code) => native.task("set_exit_code", code) },
    error: { get: error, set: (_, text) => native.task("set_error", text) },
    ...serviceMembers(() => true),
    end: () => void native.task("end"),
    create_subprocess(_, command) {
      const made = subprocess({ variables: [] });
      if (command !== undefined) made.start(command);
      return made;
    },
  }));

  const spooler = kind(() => ({
    ...readable("id hostname tcp_port directory", (_, name) => native.spooler(name)),
    variables: { get: once(() => sharedSet("global")) },
    log: { get: log },
    create_variable_set: newSet,
    create_order: newOrder,
    create_xslt_stylesheet: () => stylesheet(),
    job: (_, path) => job(path),
    job_chain: (_, path) => chain(path),
    execute_xml: (_, xml) => native.spooler("execute_xml", xml),
  }));

  Object.assign(globalThis, { spooler: spooler(), spooler_task: task(), spooler_job: ownJob(), spooler_log: log() });
}
