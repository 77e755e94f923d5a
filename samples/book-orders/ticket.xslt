<?xml version="1.0" encoding="UTF-8"?>
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="/JobTicket">
    <params>
      <xsl:for-each select="itemnumber | type | title | copies | file">
        <param name="{name()}" value="{.}"/>
      </xsl:for-each>
    </params>
  </xsl:template>
</xsl:stylesheet>
