<?xml version="1.0" encoding="UTF-8"?>
<!-- Makes the parameter `hello` of the request's first element of that name, in whatever namespace. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="/">
    <request>
      <params>
        <xsl:for-each select="descendant::*[local-name() = 'hello'][1]">
          <param name="hello" value="{.}"/>
        </xsl:for-each>
      </params>
      <!-- Empty, so the order goes on without a payload. -->
      <xml_payload/>
    </request>
  </xsl:template>
</xsl:stylesheet>
