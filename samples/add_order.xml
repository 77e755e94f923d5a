<?xml version="1.0" encoding="UTF-8"?>
<soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/">
  <soap:Body>
    <addOrder xmlns="http://www.sos-berlin.com/scheduler">
      <xml_payload>
        <greetings xmlns="urn:example:greetings">
          <hello>world</hello>
        </greetings>
      </xml_payload>
    </addOrder>
  </soap:Body>
</soap:Envelope>
