// Variable_set. Its state has `store`, which is the gateway's set of that name or the script's own.
export default function (native, parts) {
  const { kind, stateOf } = parts;

  function sharedStore(set) {
    return {
      get: (name) => native.params("get", set, name),
      put: (name, value) => native.params("set", set, name, value),
      list: () => native.params("list", set),
    };
  }

  function ownStore() {
    const entries = new Map();
    return {
      get: (name) => entries.get(String(name).toLowerCase())?.[1],
      put: (name, value) => entries.set(String(name).toLowerCase(), [String(name), String(value ?? "")]),
      list: () => [...entries.values()],
    };
  }

  const orderStore = sharedStore("order");
  const get = (set, name) => set.store.get(name) ?? "";

  function put(set, name, value) {
    set.store.put(name, value);
    if (set.assignedInStep !== undefined && set.assignedInStep === native.task("id")) orderStore.put(name, value);
  }

  function putAll(set, pairs) {
    for (const [name, value] of pairs) put(set, name, value);
  }

  // The reader of the configuration turns `set.value(name) = x` into `set.$value(name).value = x`.
  function slot(set, name) {
    return {
      get value() {
        return get(set, name);
      },
      set value(value) {
        put(set, name, value);
      },
    };
  }

  const isSet = (object) => stateOf(object)?.store !== undefined;

  function pairsOf(object) {
    if (!isSet(object)) throw new TypeError("a Variable_set is needed; make one with spooler.create_variable_set()");
    return stateOf(object).store.list();
  }

  const variableSet = kind(() => ({
    value: get,
    var: get,
    set_value: put,
    set_var: put,
    $value: slot,
    $var: slot,
    count: { get: (set) => set.store.list().length },
    names: { get: (set) => set.store.list().map(([name]) => name).join(";") },
    merge: (set, other) => putAll(set, pairsOf(other)),
    substitute: (set, text) => native.params("substitute", text, ...set.store.list().flat()),
    xml: {
      get: (set) => native.params("to_xml", "", ...set.store.list().flat()),
      set: (set, xml) => putAll(set, native.params("from_xml", xml)),
    },
  }));

  // For the rest of the step, what is put into that set also reaches the order.
  function replaceOrderParams(object) {
    const pairs = pairsOf(object);
    const set = stateOf(object);
    if (set.store === orderStore) return;
    native.params("clear");
    for (const [name, value] of pairs) orderStore.put(name, value);
    set.assignedInStep = native.task("id");
  }

  return {
    ...parts,
    isSet,
    pairsOf,
    replaceOrderParams,
    newSet: () => variableSet({ store: ownStore() }),
    sharedSet: (name) => variableSet({ store: name === "order" ? orderStore : sharedStore(name) }),
  };
}
