# Each test gives a book, and the rows expected after the header.
expect() {
  wanted=$(printf 'name,note\n%b' "$3")
  actual=$(printf '%b' "$2" | BOOK=/dev/stdin sh contacts.sh export 2>&1)
  [ "$actual" = "$wanted" ] && echo "ok - $1" && return
  echo "not ok - $1"
  echo "# expected the row" ${wanted#name,note} "but found" ${actual#name,note}
}

expect prints_header '' ''
expect keeps_order 'Zoo|z\nArk|a\n' 'Zoo,z\nArk,a'
expect quotes_comma 'Cafe|tea, cake\n' 'Cafe,"tea, cake"'
expect doubles_quote 'Yard|2" planks\n' 'Yard,"2"" planks"'
expect empty_note 'Depot|\n' 'Depot,'
