# shellcheck shell=bash
# Completion for refold. It asks the program's --help, so it knows whatever that version does.

_refold() {
  local program=${1/#\~/$HOME} current=$2 previous=$3 words
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$program" --help 2>/dev/null |
      sed -n '/^Subcommands:/,/^$/s/^  \([a-z][^ ]*\).*/\1/p')"
  elif [[ $current == -* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-[^ ]*\).*/\1/p' | tr , ' ')
  elif [[ $previous == --format ]]; then
    words="tsv csv jsonl"
  elif [[ $previous == inspect ]]; then
    words=$("$program" inspect --help 2>/dev/null | sed -n '/^  VIEW/,/^  SPEC/s/^    *\([a-z]*\) .*/\1/p')
  else
    return 0
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# Where there is no word to offer, bash completes file names.
complete -o default -F _refold refold
