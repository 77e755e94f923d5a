// Reads [script, text, payload] and writes the script's result, both as JSON.
def answer = System.out
System.out = new PrintStream(OutputStream.nullOutputStream())
// A script must not outlive the gateway, which alone keeps its time.
def ask = { name, handle -> ProcessHandle.getMethod(name).invoke(handle) }
def gateway = ask('parent', ask('current', null))
Thread.startDaemon {
    while (gateway.present && ask('isAlive', gateway.get())) sleep(200)
    Runtime.runtime.halt(1)
}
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
