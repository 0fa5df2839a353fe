failed=0

# check NAME BOOK COMMAND EXPECTED
check() {
  found=$(printf '%s\n' "$2" | BOOK=/dev/stdin sh contacts.sh "$3")
  if [ "$found" = "$4" ]; then echo "ok - $1"; else echo "not ok - $1: found $found"; failed=1; fi
}

check "list shows a contact" 'Shop|open late' list 'Shop: open late'
check "list keeps a bar in a note" 'Shop|a|b' list 'Shop: a|b'
exit $failed
