<?php
// Calls the test site with SoapClient, and prints what it learns. Arguments: the gateway's URL, and the SOAP version.

declare(strict_types=1);

function connect(string $name, string $version): SoapClient
{
    return new SoapClient("{$_SERVER['argv'][1]}/$name?wsdl", [
        'soap_version' => $version === '1.2' ? SOAP_1_2 : SOAP_1_1,
        'cache_wsdl' => WSDL_CACHE_NONE,
        'features' => SOAP_SINGLE_ELEMENT_ARRAYS,
    ]);
}

$version = $argv[2];
$later = connect('later', $version);
$id = $later->later(['guest' => 'Zoë'])->orderId;
while (in_array(($order = $later->showHistory(['orderId' => $id]))->status, ['queued', 'running'], true)) {
    usleep(20000);
}
echo "status: $order->status {$order->params->param[0]->value}\n";
$added = $later->addOrder(['param' => [['name' => 'guest', 'value' => 'Ann']]]);
echo "added: {$later->showHistory(['orderId' => $added])->jobChain}\n";

$quote = connect('quote', $version);
$result = $quote->quote(['article' => 'A-100', 'quantity' => 3, 'express' => true]);
printf("quote: %.2f %d\n", $result->total, $result->days + 1);
try {
    $quote->quote(['article' => 'B-200']);
} catch (SoapFault $fault) {
    echo 'failed: ', explode(':', explode('state ', $fault->getMessage())[1])[0], "\n";
}
$held = connect('hold', $version)->hold(['Reserve' => ['article' => 'A-100', 'quantity' => 2]]);
echo "payload: {$held->ReserveResponse->ticket}\n";

$stock = connect('stock', '1.1');
echo "reserve: {$stock->Reserve(['article' => 'A-100', 'quantity' => 3])->ticket}\n";
echo "count: {$stock->Count(['article' => 'A-100'])->available}\n";
$stock->Restock(['article' => 'A-100']);
try {
    $stock->Reserve(['article' => 'A-100', 'quantity' => 11]);
} catch (SoapFault $fault) {
    echo "sold out: {$fault->detail->SoldOut->available}\n";
}
