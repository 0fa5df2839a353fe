# A contact book: one "name|note" on each line of the file that BOOK names.
book=${BOOK:-book.txt}

list_book() {
  while IFS='|' read -r name note; do
    printf '%s: %s\n' "$name" "$note"
  done < "$book"
}

case $1 in
  list) list_book ;;
  *) echo "usage: contacts.sh list" >&2; exit 2 ;;
esac
