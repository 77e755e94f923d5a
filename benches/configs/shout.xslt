<xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="/">
    <shout><xsl:value-of select="//*:greeting/upper-case(.)" separator=", "/></shout>
  </xsl:template>
</xsl:stylesheet>
