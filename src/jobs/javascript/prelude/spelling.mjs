// Turns one description of a kind of object into the spelling of the script's dialect.
export default function (native) {
  const STATE = Symbol("state");

  // It stands behind every object, so that a setting that jobgate lacks is never dropped in silence.
  const strict = new Proxy({}, {
    set(_target, name) {
      throw new TypeError(`\`${String(name)}\` is not supported`);
    },
  });

  function addMethod(prototype, name, method) {
    Object.defineProperty(prototype, name, {
      value(...values) {
        return method(this[STATE], ...values);
      },
    });
  }

  function addProperty(prototype, name, { get, set }) {
    function read() {
      if (!get) throw new TypeError(`\`${name}\` can only be written`);
      return get(this[STATE]);
    }
    function write(value) {
      if (!set) throw new TypeError(`\`${name}\` can only be read`);
      set(this[STATE], value);
    }
    const capitalised = name[0].toUpperCase() + name.slice(1);
    Object.defineProperty(prototype, name, { get: native.propertiesAreMethods ? () => read : read, set: write });
    if (get) Object.defineProperty(prototype, `get${capitalised}`, { value: read });
    if (set) {
      Object.defineProperty(prototype, `set_${name}`, { value: write });
      Object.defineProperty(prototype, `set${capitalised}`, { value: write });
    }
  }

  // `describe` gives the members: a function is a method, and `{ get, set }` a property. Each gets the
  // object's state first. Nothing is built until a script needs such an object.
  function kind(describe) {
    const prototype = once(() => {
      const built = Object.create(strict);
      for (const [name, member] of Object.entries(describe())) {
        (typeof member === "function" ? addMethod : addProperty)(built, name, member);
      }
      return built;
    });
    return (state = {}) => Object.create(prototype(), { [STATE]: { value: state } });
  }

  function once(make) {
    let value;
    return () => (value ??= make());
  }

  // Read-only properties, from a text that lists their names.
  function readable(names, read) {
    return Object.fromEntries(names.split(" ").map((name) => [name, { get: (state) => read(state, name) }]));
  }

  // The reader of the configuration turns `x.id()` into `x.$called('id')`.
  if (native.hasVendorHabits) {
    Object.defineProperty(Object.prototype, "$called", {
      value(name) {
        const member = this[name];
        return this[STATE] && typeof member !== "function" ? member : Reflect.apply(member, this, []);
      },
    });
  }

  return { kind, once, readable, stateOf: (object) => object?.[STATE] };
}
