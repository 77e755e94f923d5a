<?xml version="1.0" encoding="UTF-8"?>
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="/">
    <params>
      <param name="shop_order" value="{//Order/orderId}"/>
      <param name="customer" value="{//Order/customername}"/>
    </params>
  </xsl:template>
</xsl:stylesheet>
