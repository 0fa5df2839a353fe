csv_field() {
  case $1 in
    *,* | *'"'*) printf '"%s"' "$(double_quotes "$1")" ;;
    *) printf '%s' "$1" ;;
  esac
}

double_quotes() {
  case $1 in
    *'"'*) printf '%s""' "${1%%\"*}" && double_quotes "${1#*\"}" ;;
    *) printf '%s' "$1" ;;
  esac
}

export_book() {
  echo 'name,note'
  while IFS='|' read -r name note; do
    printf '%s,%s\n' "$(csv_field "$name")" "$(csv_field "$note")"
  done < "$book"
}
