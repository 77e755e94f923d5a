// Reads [script, text, payload] and writes the script's result, both as JSON.
def answer = System.out
System.out = new PrintStream(OutputStream.nullOutputStream())
try {
    def (script, text, payload) = new groovy.json.JsonSlurperClassic().parseText(System.in.getText('UTF-8'))
    def result = new GroovyShell(new Binding(response: text, payload: payload)).evaluate(script)
    def isData = result == null || [Map, Collection, Object[], Number, Boolean].any { it.isInstance(result) }
    answer.write(groovy.json.JsonOutput.toJson(isData ? result : result.toString()).getBytes('UTF-8'))
    answer.flush()
    System.exit(0)
} catch (Throwable error) {
    System.err.println(error.toString().replaceAll(/\s+/, ' '))
    System.exit(1)
}
