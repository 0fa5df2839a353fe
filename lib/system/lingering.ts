// A sandbox takes its processes with it at once, so only something inside can see what a command left running.

const MARK = "gatehouse: left running: ";

const SCRIPT = `"$@"; code=$?
list() {
  for process in /proc/[0-9]*; do
    case \${process#/proc/} in 1 | $$) continue ;; esac
    read -r name < "$process/comm" && printf '\\n%s%s\\n' "$0" "$name"
  done 2> /dev/null
}
for process in /proc/[0-9]*; do
  case \${process#/proc/} in 1 | $$) ;; *) sleep 0.2; list; break ;; esac
done
exit $code`;

/** A command line for inside a sandbox: it runs `command`, and then names each process that has not ended soon after. */
export function namingLingerers(command: string[]): string[] {
  return ["/bin/sh", "-c", SCRIPT, MARK, ...command];
}

/** The name of the process that this line of its output reports; null for any other line. */
export function lingererIn(line: string): string | null {
  return line.startsWith(MARK) ? line.slice(MARK.length) : null;
}
