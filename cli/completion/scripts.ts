// Each script passes the words up to the cursor to `tether __complete`, and shows what that prints.

/** kubectl runs the program of this name to complete `kubectl tether`. */
export const KUBECTL_COMPLETER = 'kubectl_complete-tether';

const BASH = `_tether() {
  local line=\${COMP_LINE:0:COMP_POINT} answer words
  # Not COMP_WORDS, which is also split at = and :. The dot keeps an empty last word.
  read -a words <<<"$line."
  words[\${#words[@]}-1]=\${words[\${#words[@]}-1]%.}
  # Bash replaces only $2, the part of the word after the last = or :.
  local typed=\${words[\${#words[@]}-1]}
  local kept=\${typed%"\${2//\\\\/}"}
  words=("\${words[@]/#\\~/$HOME}")
  COMPREPLY=()
  while IFS=$'\\t' read -r answer _; do
    case $answer in
      :0) compopt -o default 2>/dev/null ;;
      :6) compopt -o nospace 2>/dev/null ;;
      :4) ;;
      *) COMPREPLY+=("$(printf %q "\${answer#"$kept"}")") ;;
    esac
  done < <("\${words[0]}" __complete -- "\${words[@]:1}" 2>/dev/null </dev/null)
}
complete -F _tether tether kubectl-tether
`;

const ZSH = `#compdef tether kubectl-tether
_tether() {
  local -a line answers described
  local answer
  line=("\${(@Q)words[1,CURRENT-1]}" "\${(Q)PREFIX}")
  line=("\${(@)line/#\\~/$HOME}")
  answers=("\${(@f)$("$line[1]" __complete -- "\${(@)line[2,-1]}" 2>/dev/null </dev/null)}")
  for answer in "\${(@)answers[1,-2]}"; do
    described+=("\${\${answer//:/\\\\:}/$'\\t'/:}")
  done
  case $answers[-1] in
    :0) compset -P '--*='; _files ;;
    :6) _describe tether described -S '' ;;
    *) _describe tether described ;;
  esac
}
# As a file in $fpath this is the function itself, and otherwise it is being sourced.
if [[ $funcstack[1] == _tether ]]; then _tether; else compdef _tether tether kubectl-tether; fi
`;

const FISH = `function __tether_complete
    set -l line (commandline -opc | string replace -r '^~' $HOME)
    set -l typed (commandline -ct)
    set -l answers ($line[1] __complete -- $line[2..] "$(string unescape -- $typed)" 2>/dev/null </dev/null)
    if test "$answers[-1]" = :0
        set -l flag (string match -r -- '^--[^=]*=' $typed)
        printf '%s\\n' "$flag"(__fish_complete_path (string replace -r -- '^--[^=]*=' '' $typed))
    else
        string match -rv -- '^:\\d$' $answers
    end
end
complete -c tether -f -a '(__tether_complete)'
complete -c kubectl-tether -f -a '(__tether_complete)'
`;

export const SCRIPTS = new Map(Object.entries({ bash: BASH, zsh: ZSH, fish: FISH }));

export const SET_UP = `
Add the line for your shell to its start-up file:
  bash   eval "$(tether completion bash)"
  zsh    source <(tether completion zsh)      # after compinit
  fish   tether completion fish | source

For "kubectl tether", set up kubectl's own completion, and give the program a second name in a folder on PATH:
  ln -s "$(command -v kubectl-tether)" FOLDER/${KUBECTL_COMPLETER}`;
