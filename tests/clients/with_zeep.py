"""Calls the test site with zeep, and prints what it learns. Arguments: the gateway's URL, and the SOAP version."""

import sys
import time

from zeep import Client
from zeep.exceptions import Fault
from zeep.proxy import ServiceProxy
from zeep.wsse.username import UsernameToken

BASE, VERSION = sys.argv[1:]


def connect(name: str, token: UsernameToken | None = None) -> ServiceProxy:
    client = Client(f"{BASE}/{name}?wsdl", wsse=token)
    return client.bind(f"{name}Service", f"{name}Soap{VERSION.replace('.', '')}")


later = connect("later")
order_id = later.later(guest="Zoë")
while (order := later.showHistory(orderId=order_id)).status in ("queued", "running"):
    time.sleep(0.02)
print("status:", order.status, order.params.param[0].value)
added = later.addOrder(param=[{"name": "guest", "value": "Ann"}])
print("added:", later.showHistory(orderId=added).jobChain)

quote = connect("quote")
result = quote.quote(article="A-100", quantity=3, express=True)
print(f"quote: {result.total:.2f} {result.days + 1}")
try:
    quote.quote(article="B-200")
except Fault as fault:
    print("failed:", fault.message.rsplit("state ", 1)[1].split(":")[0])
print("payload:", connect("hold").hold(Reserve={"article": "A-100", "quantity": 2}).ReserveResponse.ticket)

for use_digest in (False, True):
    guarded = connect("guarded", UsernameToken("ann", "opén sesame", use_digest=use_digest))
    print("token:", guarded.addOrder(param=[{"name": "guest", "value": "Ann"}]).status)

stock = Client(f"{BASE}/stock?wsdl").service
print("reserve:", stock.Reserve(article="A-100", quantity=3).ticket)
print("count:", stock.Count(article="A-100"))
stock.Restock(article="A-100")
try:
    stock.Reserve(article="A-100", quantity=11)
except Fault as fault:
    print("sold out:", fault.detail.findtext("{*}SoldOut/{*}available"))
