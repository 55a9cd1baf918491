# A git credential helper that answers from its environment and stores nothing.
if [ "$1" = get ]; then
  printf 'username=%s\npassword=%s\n' "$AUTOFIX_GIT_USER" "$AUTOFIX_GIT_TOKEN"
fi
