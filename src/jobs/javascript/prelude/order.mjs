// Orders, jobs, chains, and the web service of an order.
export default function (native, parts) {
  const { kind, once, readable, stateOf, isSet, pairsOf, newSet, sharedSet, replaceOrderParams } = parts;
  const CONTENT_TYPE = "Content-Type";

  const log = once(kind(() => {
    const at = (level) => (_, text) => void native.task("log", level, text);
    return {
      error: at(2),
      warn: at(1),
      info: at(0),
      debug: at(-1),
      ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8, 9].map((depth) => [`debug${depth}`, at(-depth)])),
      log: (_, level, text) => void native.task("log", level, text),
      level: { get: () => native.task("log_level"), set: (_, level) => native.task("set_log_level", level) },
    };
  }));

  const webService = once(kind(() => ({
    ...readable("name forward_xslt_stylesheet_path", (_, name) => native.service(name)),
    params: { get: once(() => sharedSet("service")) },
  })));

  const request = once(kind(() => ({
    url: { get: () => native.service("url") },
    header: (_, name) => native.service("request_header", name),
    content_type: { get: () => native.service("media_type", native.service("request_header", CONTENT_TYPE)) },
    charset_name: { get: () => native.service("charset", native.service("request_header", CONTENT_TYPE)) },
    string_content: { get: () => native.service("request_text") },
    binary_content: { get: () => native.service("request_bytes") },
  })));

  const response = once(kind(() => {
    const part = (name) => native.service(name, native.service("response_header", CONTENT_TYPE));
    // A charset may be set before there is a media type to label with it.
    let early = {};
    const charset = () => part("charset") || (early.step === native.task("id") ? early.charset : "");

    function label(type, name) {
      native.service("set_header", CONTENT_TYPE, type && name ? `${type}; charset=${name}` : type);
      early = type ? {} : { step: native.task("id"), charset: name };
    }

    function setText(_, value) {
      const text = String(value ?? "");
      native.service("set_content", text, charset());
      if (!charset() && /[\u0080-\uffff]/.test(text)) setCharset(_, "UTF-8");
    }

    const setCharset = (_, name) => label(part("media_type"), name ?? "");
    return {
      status_code: { set: (_, status) => native.service("set_status", status) },
      header: (_, name) => native.service("response_header", name),
      set_header: (_, name, value) => void native.service("set_header", name, value),
      content_type: {
        get: () => part("media_type"),
        set: (_, type) => label(type ?? "", native.service("charset", type) ? "" : charset()),
      },
      charset_name: { get: charset, set: setCharset },
      string_content: { set: setText },
      binary_content: { set: (_, bytes) => native.service("set_content", toBytes(bytes)) },
      send: () => void native.service("send"),
    };
  }));

  function toBytes(bytes) {
    if (typeof bytes !== "object") throw new TypeError("`binary_content` takes a Uint8Array or an array of bytes");
    return bytes instanceof Uint8Array ? bytes : new Uint8Array(bytes);
  }

  const operation = once(kind(() => ({
    web_service: { get: webService },
    ...readable("peer_ip peer_hostname", () => native.service("peer")),
    request: { get: request },
    response: { get: response },
  })));

  // Gives `NAME`, which fails where there is none, and `NAME_or_null`.
  function optional(name, find, error) {
    function need(state) {
      const found = find(state);
      if (!found) throw new Error(error);
      return found;
    }
    return { [name]: { get: need }, [`${name}_or_null`]: { get: find } };
  }

  function serviceMembers(applies) {
    const find = (state) => (applies(state) && native.service("exists") ? webService() : null);
    return optional("web_service", find, "SCHEDULER-240 There is no web service");
  }

  const jobKind = kind(() => ({
    ...readable("name title folder_path", (state, name) => state[name]),
    order_queue: { get: (state) => (state.hasOrders ? kind(() => ({}))() : null) },
    state_text: {
      set(state, text) {
        if (!state.isOwn) throw new TypeError("only the script's own job takes a `state_text`");
        native.task("set_state_text", text);
      },
    },
    start: (state, params) => void native.spooler("start_job", state.path, ...(params ? pairsOf(params).flat() : [])),
  }));

  // With no path, the script's own.
  function job(reference) {
    const [path, name, folder_path, title, hasOrders, isOwn] = native.spooler("job", reference);
    return jobKind({ path, name, folder_path, title, hasOrders, isOwn });
  }

  const chainKind = kind(() => ({
    ...readable("name path title", (state, name) => state[name]),
    add_order: (state, order) => add(state.path, order, false),
    add_or_replace_order: (state, order) => add(state.path, order, true),
  }));

  function chain(reference) {
    const [path, name, title] = native.spooler("job_chain", reference);
    return chainKind({ path, name, title });
  }

  const NEW_ORDER = {
    id: "", title: "", state: "", end_state: "", priority: 0, suspended: false, at: "", xml_payload: "", payload: null,
  };

  function add(path, order, replaces) {
    const { fields, params } = stateOf(order) ?? {};
    if (!fields) throw new TypeError("only an order from spooler.create_order() can be added");
    const values = Object.keys(NEW_ORDER).map((name) => fields[name]);
    fields.id = native.spooler("add_order", path, replaces, ...values, ...pairsOf(params).flat());
    fields.job_chain = path;
    return order;
  }

  const nodeKind = kind(() => ({
    ...readable("state next_state error_state", (state, name) => state[name] ?? ""),
    job: { get: (state) => state.job && job(state.job) },
  }));

  // An order that a script has made has `fields`. The one of the step is read and changed in the gateway.
  const read = (order, name) => (order.fields ? order.fields[name] : native.order(name));

  function write(order, name, value) {
    if (!order.fields) return void native.order(name, value);
    if (order.fields.job_chain) throw new TypeError("the order has been added; change it with <modify_order>");
    order.fields[name] = value;
  }

  function setParams(order, params) {
    if (!order.fields) return replaceOrderParams(params);
    pairsOf(params);
    order.params = params;
  }

  function setPayload(order, value) {
    if (isSet(value)) return setParams(order, value);
    const isData = typeof value === "object" && value !== null && !(value instanceof Uint8Array);
    write(order, "payload", isData ? JSON.stringify(value) : value);
  }

  function node(order) {
    const [state, next_state, error_state, job] = read(order, "job_chain_node") ?? [];
    return state === undefined ? null : nodeKind({ state, next_state, error_state, job });
  }

  function inStep(order, member, ...values) {
    if (order.fields) throw new TypeError(`only the order of the step has \`${member}\``);
    return native.order(member, ...values);
  }

  const orderKind = kind(() => {
    const field = (name) => [name, { get: (order) => read(order, name), set: (order, to) => write(order, name, to) }];
    const findOperation = (order) => (!order.fields && native.service("has_operation") ? operation() : null);
    return {
      ...Object.fromEntries(["id", "title", "state", "state_text", "end_state", "priority", "xml_payload"].map(field)),
      ...readable("setback_count history_id last_error", read),
      suspended: { get: (order) => read(order, "suspended"), set: (order, to) => write(order, "suspended", Boolean(to)) },
      at: { set: (order, at) => write(order, "at", at instanceof Date ? at.toISOString() : at) },
      params: { get: (order) => order.params, set: setParams },
      payload: { get: (order) => read(order, "payload") ?? order.params, set: setPayload },
      job_chain: { get: (order) => read(order, "job_chain") && chain(read(order, "job_chain")) },
      job_chain_node: { get: node },
      log: { get: log },
      xml: { get: (order) => inStep(order, "xml") },
      setback: (order) => void inStep(order, "setback", true),
      remove_from_job_chain: (order) => void inStep(order, "remove", true),
      ...serviceMembers((order) => !order.fields),
      ...optional("web_service_operation", findOperation, "SCHEDULER-246 The order did not come from a synchronous service"),
    };
  });

  const UNTOUCHED = { state_text: "", setback_count: 0, history_id: 0, last_error: "", job_chain: null };
  return {
    ...parts,
    log,
    job,
    chain,
    serviceMembers,
    stepOrder: once(() => orderKind({ params: sharedSet("order") })),
    newOrder: () => orderKind({ fields: { ...NEW_ORDER, ...UNTOUCHED }, params: newSet() }),
  };
}
