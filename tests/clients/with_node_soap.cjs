// Calls the test site with node-soap, and prints what it learns. Arguments: the gateway's URL, and the SOAP version.

const { setTimeout } = require("node:timers/promises");
const soap = require("soap");

const [base, version] = process.argv.slice(2);

function connect(name, forceSoap12Headers = version === "1.2") {
  return soap.createClientAsync(`${base}/${name}?wsdl`, { forceSoap12Headers });
}

async function call(client, operation, input) {
  const [result] = await client[`${operation}Async`](input);
  return result;
}

async function faultOf(calling) {
  return calling.then(
    () => Promise.reject(new Error("the call did not fail")),
    (error) => error.root.Envelope.Body.Fault,
  );
}

async function callAsynchronously() {
  const later = await connect("later");
  const { orderId } = await call(later, "later", { guest: "Zoë" });
  let order;
  do {
    await setTimeout(20);
    order = await call(later, "showHistory", { orderId });
  } while (["queued", "running"].includes(order.status));
  console.log("status:", order.status, [order.params.param].flat()[0].value);
  const added = await call(later, "addOrder", { param: [{ name: "guest", value: "Ann" }] });
  console.log("added:", (await call(later, "showHistory", { orderId: added })).jobChain);
}

async function callSynchronously() {
  const quote = await connect("quote");
  const result = await call(quote, "quote", { article: "A-100", quantity: 3, express: true });
  console.log(`quote: ${Number(result.total).toFixed(2)} ${Number(result.days) + 1}`);
  const fault = await faultOf(call(quote, "quote", { article: "B-200" }));
  console.log("failed:", (fault.faultstring ?? fault.Reason.Text.$value).split("state ")[1].split(":")[0]);
  const held = await call(await connect("hold"), "hold", { Reserve: { article: "A-100", quantity: 2 } });
  console.log("payload:", held.ReserveResponse.ticket);
}

async function callWithTokens() {
  const guarded = await connect("guarded");
  for (const passwordType of ["PasswordText", "PasswordDigest"]) {
    guarded.setSecurity(new soap.WSSecurity("bob", "bob's own", { passwordType, mustUnderstand: true }));
    console.log("token:", (await call(guarded, "addOrder", { param: [{ name: "guest", value: "Ann" }] })).status);
  }
}

async function callFixedOperations() {
  const stock = await connect("stock", false);
  console.log("reserve:", (await call(stock, "Reserve", { article: "A-100", quantity: 3 })).ticket);
  console.log(`count: ${(await call(stock, "Count", { article: "A-100" })).available}`);
  await call(stock, "Restock", { article: "A-100" });
  const fault = await faultOf(call(stock, "Reserve", { article: "A-100", quantity: 11 }));
  console.log(`sold out: ${fault.detail.SoldOut.available}`);
}

callAsynchronously().then(callSynchronously).then(callWithTokens).then(callFixedOperations);
