# shellcheck shell=bash
# shellcheck disable=SC2016  # single quotes here hold code that bash evaluates later
#
# The start-up file of the live bash. engine.py is the other half of the protocol.
#
# Between commands bash is parked inside its own readline, behind an invisible prompt. aish drives it with private
# keys, which `bind -x` ties to the functions below, and bash answers with frames on its terminal:
#
#     ESC ] 7777 ; NONCE ; KIND US FIELD US FIELD ... . BEL
#
# So a line reaches bash as if it had been typed, and nothing of ours is ever "the last command".
#
# We are a guest in the user's shell. Every name has our prefix (locals too: a global of the same name may be
# read-only), builtins are called through `builtin`, functions are defined before any alias of the user's, and they
# run shielded from `set -aekuvxET`.

# aish passes these in the environment, where commands must not find them.
#   __aish_nonce        tells our frames from look-alikes in a command's output
#   __aish_hooks        this file, for `exec bash`; empty on a remote host
#   __aish_startup      rc, profile, remote, posix, console, carried or none
#   __aish_rcfile       what to read in place of ~/.bashrc
#   __aish_launcher     the command behind `ask`; empty on a remote host
#   __aish_ask_options  its options, quoted; aish keeps them current
declare +x __aish_nonce __aish_hooks __aish_startup __aish_rcfile __aish_launcher __aish_ask_options

# A login bash ignores --rcfile, but in POSIX mode it reads $ENV and nothing else. Undo what that mode has changed.
if [[ -n ${__aish_env+set} ]]; then
    set +o posix
    shopt -u inherit_errexit shift_verbose 2>/dev/null
    [[ ${HISTFILE-} != ~/.sh_history || $__aish_startup == posix ]] || HISTFILE=~/.bash_history
    if [[ -n $__aish_env ]]; then ENV=$__aish_env; else unset ENV; fi
    BASH=${__aish_bash-} # a login bash takes this from the account, whose shell is aish
    unset __aish_env __aish_bash
fi
[[ $__aish_startup != remote ]] || exec 9<&-

# Code rather than a function, so that it runs at the top level, where `declare` makes globals.
__aish_read_startup_files='case $__aish_startup in
    rc | posix)
        [[ $__aish_startup == rc ]] || { builtin set -o posix; builtin eval "__aish_rcfile=\"$ENV\""; }
        [[ ${__aish_rcfile:=~/.bashrc} == */* ]] || __aish_rcfile=./$__aish_rcfile # or PATH would be searched
        [[ ! -e $__aish_rcfile ]] || builtin . "$__aish_rcfile"
        ;;
    carried) builtin . "/dev/fd/$__aish_rcfile" 2>/dev/null; \command exec {__aish_rcfile}<&- ;;
    profile | remote | console)
        [[ ! -e /etc/profile ]] || builtin . /etc/profile
        if [[ -e ~/.bash_profile ]]; then
            builtin . ~/.bash_profile
        elif [[ -e ~/.bash_login ]]; then
            builtin . ~/.bash_login
        elif [[ -e ~/.profile ]]; then
            builtin . ~/.profile
        elif [[ $__aish_startup == remote && -e ~/.bashrc ]]; then
            builtin . ~/.bashrc
        fi
        ;;
esac'

# bash parses a file as it goes, so an old one never sees what follows this block.
__aish_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
if ((__aish_version < 404)); then
    echo "aish: bash $BASH_VERSION is older than 4.4, so this is plain bash; point AISH_BASH at a newer one" >&2
    eval "$__aish_read_startup_files"
    return
fi

if [[ $__aish_startup == console ]]; then
    # shellcheck source=/dev/null
    . "${__aish_hooks%/*}/console.bash"
    return
fi

# Step aside for good: tell aish the reason in __aish_why, and give the user back their prompt and their Enter.
# Whatever has gone wrong, this must still run. So it is read-only code rather than a function, which can be unset,
# and it says `bind` without `builtin`, since another line editor may have put its own in that place.
__aish_leave='if [[ -z ${__aish_has_left-} ]]; then
    __aish_has_left=yes __aish_why="\e]7777;$__aish_nonce;left\037${__aish_why:-its hooks cannot run}.\a"
    \printf "$__aish_why" >/dev/tty || \printf "$__aish_why" || \echo -ne "$__aish_why"
    ! \test -R PS1 || __aish_restore_prompt
    for __aish_keymap in ${__aish_has_keys:+emacs vi-insert vi-command}; do
        \bind -m "$__aish_keymap" "\"\C-m\": accept-line" "\"\C-j\": accept-line"
    done
    [[ ${PROMPT_COMMAND[*]-} != *__aish_* || ${PROMPT_COMMAND[*]@a} == *r* ]] ||
        PROMPT_COMMAND=("${PROMPT_COMMAND[@]//\{ __aish_=*__aish_leave\"/:}")
fi'
readonly __aish_leave __aish_nonce
__aish_or_leave=' || \eval "$__aish_leave"'

# Redirections that hide a call of ours from `set -x`, wherever among 2 to 9 BASH_XTRACEFD points. The last fails
# under a tiny `ulimit -n`, and so stops the call before a substitution does: that would make bash close its stdin.
# Its arithmetic, which is never traced, borrows a higher BASH_XTRACEFD. The table is by attribute, so not if read-only.
__aish_code='BASH_XTRACEFD > 9 && (__aish_trace_fd = BASH_XTRACEFD, BASH_XTRACEFD = 2),'
declare -A __aish_borrow=([_]=$__aish_code [_x]=$__aish_code [_i]=$__aish_code)
__aish_other_fds='3>&1 4>&1 5>&1 6>&1 7>&1 8>&1 9>&1 19>&$((${BASH_XTRACEFD:+${__aish_borrow[_${BASH_XTRACEFD@a}]-}}1))'
__aish_quietly=">/dev/null 2>&1 $__aish_other_fds"
# From 5.3 on bash may report an ended job in the midst of __aish_obey, so there stderr is hidden only under -x.
__aish_obey_quietly=$__aish_quietly __aish_stderr_=2 __aish_stderr_x=1
((__aish_version < 503)) || __aish_obey_quietly='>/dev/null 2>&$((__aish_stderr_${-//[^x]/})) '$__aish_other_fds
# A function cannot see the DEBUG trap, so it is read out here. That takes a fork, which is spared where there is no
# trap: only then can it be printed to a closed descriptor. The assignments mark these calls as ours.
__aish_no_trap=('')
__aish_prompt_command='{ __aish_=$((__aish_status = $?)) builtin trap -p DEBUG >&-; __aish_shielded '
__aish_prompt_command+='__aish_before_prompt "${__aish_no_trap[$?]-$(__aish_= builtin trap -p DEBUG)}"; } '
__aish_prompt_command+=$__aish_quietly$__aish_or_leave
__aish_status=0 __aish_prompt='' __aish_nothing=$'\001\002' __aish_counters=('\#' '\!')

# Every call from outside goes through here. `local -` would be shorter, but before 5.2 it sets all options again on
# return, which reloads the history file and resets IGNOREEOF. The flags are global so that they outlive a Ctrl-C.
# It fails if the call has set __aish_why.
__aish_shielded() {
    __aish_shielded_flags=${__aish_shielded_flags-}${-//[^aekuvxET]/} __aish_options=$SHELLOPTS
    builtin set +aekuvxE
    [[ $- != *T* ]] || {
        __aish_return_trap=$(builtin trap -p RETURN)
        builtin set +T
        # This function has inherited it already. So for once it only puts the user's own back.
        [[ -z $__aish_return_trap ]] || builtin trap -- "builtin $__aish_return_trap" RETURN
    }
    builtin export -n __aish_shielded_flags __aish_options
    [[ -z ${FUNCNEST-} ]] || builtin local FUNCNEST=0
    [[ -n ${__aish_has_left-} ]] || "$@"
    builtin local __aish_flags="$__aish_shielded_flags" __aish_fd="${__aish_trace_fd-}"
    __aish_shielded_flags='' __aish_trace_fd=''
    [[ -z ${__aish_flags-} ]] || builtin set "-$__aish_flags"
    [[ -z ${__aish_why-} ]] && ((!__aish_fd || (BASH_XTRACEFD = __aish_fd))) # traced before it gives that back
}

# Frames

__aish_say() {
    builtin local __aish_text __aish_mark=''
    builtin printf -v __aish_text %s "$@"
    ((${#__aish_text} < 200)) || builtin local LC_ALL=C # bytes are counted below, and cut far faster than characters
    builtin set -- "${@//%/%25}"
    builtin printf -v __aish_text '\037%s' "${@//$'\037'/%1F}"
    __aish_text=${__aish_text//$'\n'/%0A}
    __aish_text=${__aish_text//$'\a'/%07}
    # One write of under 1 kB is never split by a background job's output, so a long frame goes in parts.
    # Those after the first begin with `>`. The last ends with `.` and the others with `+`.
    builtin local -i __aish_at=1 __aish_end="${#__aish_text}" __aish_in
    for (( ; __aish_end - __aish_at > 900; __aish_at += 900)); do
        # Each slice copies the whole text, so the parts are cut from a smaller block.
        (( __aish_in = (__aish_at - 1) % 36000 )) || builtin local __aish_block="${__aish_text:__aish_at:36000}"
        builtin printf '\e]7777;%s;%s+\a' "$__aish_nonce" "$__aish_mark${__aish_block:__aish_in:900}" >/dev/tty
        __aish_mark='>'
    done
    builtin printf '\e]7777;%s;%s.\a' "$__aish_nonce" "$__aish_mark${__aish_text:__aish_at}" >/dev/tty
}

# Read up to aish's next separator into REPLY. $1 is shown once echo is off. -t keeps TMOUT from applying.
__aish_read() {
    builtin read -r -s ${TMOUT:+-t9999} -d $'\036' -p "${1-}" </dev/tty 2>/dev/tty
}

# Announce $1, and hand back whatever was typed but not read. aish stops sending keys and writes a sentinel.
__aish_sync() {
    builtin local REPLY __aish_typed='' __aish_frame=$'\e]7777;'"$__aish_nonce;$1."$'\a'
    until [[ $__aish_typed == *"$__aish_nonce"$'\036' ]]; do
        __aish_read "$__aish_frame" || {
            (($? > 128)) || __aish_why='its hook cannot read the terminal'
            builtin break
        }
        __aish_typed+=$REPLY$'\036' __aish_frame=''
    done
    __aish_typed=${__aish_typed%$'\036'}
    [[ $__aish_typed != *$'\e[7781~'* ]] || __aish_why='aish has given up'
    [[ $__aish_typed == $'\e[7770'"$__aish_nonce" ]] || __aish_say keys "$__aish_typed"
}

# The prompt

__aish_may_place_hook() {
    builtin local PROMPT_COMMAND 2>&- # which fails if it is read-only
}

# Keep our hook last in PROMPT_COMMAND. From 5.1 on it has an array slot of its own, which outlives `PROMPT_COMMAND=x`.
__aish_place_hook() {
    if ! __aish_may_place_hook; then
        [[ ${PROMPT_COMMAND[*]} == *"$__aish_prompt_command"* ]] || __aish_why='PROMPT_COMMAND is read-only'
        builtin return 0
    fi
    if ((__aish_version < 501)); then
        builtin local __aish_others="${PROMPT_COMMAND-}"
        # shellcheck disable=SC2178
        [[ $__aish_others == *"$__aish_prompt_command" ]] ||
            PROMPT_COMMAND=${__aish_others//"$__aish_prompt_command"/:}$'\n'$__aish_prompt_command
        builtin return 0
    fi
    builtin local -i __aish_slot __aish_last=999
    for __aish_slot in ${PROMPT_COMMAND[@]+"${!PROMPT_COMMAND[@]}"}; do
        if [[ ${PROMPT_COMMAND[__aish_slot]} == "$__aish_prompt_command" ]]; then
            builtin unset "PROMPT_COMMAND[$__aish_slot]"
        elif ((__aish_slot > __aish_last)); then
            __aish_last=__aish_slot
        fi
    done
    PROMPT_COMMAND[__aish_last + 1]=$__aish_prompt_command
}

# Our calls would fire the user's DEBUG trap and use up their preexec hooks. $1 is the output of `trap -p DEBUG`.
__aish_wrap_debug_trap() {
    builtin local __aish_skip='case ${FUNCNAME-}:$BASH_COMMAND in __aish_* | :__aish_*) ;; *) '
    [[ -n $1 && $1 != 'trap -- - DEBUG' && $1 != *"$__aish_skip"* ]] || builtin return 0 # POSIX mode prints - for none
    builtin eval "builtin set -- $1"
    builtin trap -- "$__aish_skip$3"$'\n;; esac' DEBUG
}

# Readline must draw nothing, yet the real prompt has to be expanded by bash itself: once, with the true $? and
# PIPESTATUS. So the stand-in stores it and yields no text. PS1 becomes a nameref because bash keeps a pointer to
# its value, which an assignment inside `bind -x` would free.
__aish_hide_prompt() {
    __aish_real_ps1=${PS1-} __aish_ps1_flags=${PS1+${PS1@a}} __aish_prompt=${__aish_kept_prompt-} __aish_kept_prompt=''
    # After a failed `!x` bash prompts again without PROMPT_COMMAND. This frame is how aish learns of it.
    __aish_stand_in='\[\e]7777;'$__aish_nonce';prompt.\a\]'
    if builtin shopt -q promptvars; then
        # @P makes \# and \! one too low, so they are filled in first, by the stand-in's own.
        __aish_step_1='' __aish_step_2=''
        __aish_stand_in+='${__aish_nothing%"${__aish_step_1:=${__aish_real_ps1//"${__aish_counters[0]}"/\#}}"}'
        __aish_stand_in+='${__aish_nothing%"${__aish_step_2:=${__aish_step_1//"${__aish_counters[1]}"/\!}}"}'
        __aish_stand_in+='${__aish_nothing%"${__aish_prompt:=${__aish_step_2@P}$__aish_nothing}"}'
    else
        __aish_prompt=${__aish_real_ps1@P}$__aish_nothing
    fi
    __aish_ps1=$__aish_stand_in
    if builtin unset PS1; then builtin declare -gn PS1=__aish_ps1; else __aish_why='PS1 is read-only'; fi
}

__aish_restore_prompt() {
    builtin test -R PS1 || builtin return 0
    if [[ $__aish_ps1 != "$__aish_stand_in" ]]; then # a hook that ran after ours has set PS1
        __aish_real_ps1=${__aish_ps1//"$__aish_stand_in"/"$__aish_real_ps1"}
        __aish_prompt=${__aish_real_ps1@P}$__aish_nothing
    fi
    builtin unset -n PS1
    PS1=$__aish_real_ps1
    [[ $__aish_ps1_flags != *x* ]] || builtin export PS1
}

__aish_before_prompt() {
    __aish_works=''
    builtin eval 'builtin local REPLY READLINE_LINE MAPFILE && builtin mapfile </dev/null && builtin compgen -b set &&
        builtin printf -v __aish_works %s "$__aish_prompt_command"'
    if [[ -n ${BLE_ATTACHED-}${_ble_attached-} ]]; then
        __aish_why='ble.sh is the line editor'
    elif [[ -z $__aish_works ]]; then
        __aish_why='a builtin or variable that its hooks need is gone'
    else
        __aish_prepare_prompt "$@"
    fi
}

__aish_prepare_prompt() {
    builtin eval "${__aish_after_line-}"
    __aish_debug_trap=$1 __aish_after_line=''
    __aish_keep_private # a start-up file may have been read again
    __aish_restore_prompt
    __aish_wrap_debug_trap "$1"
    if [[ ${__aish_editing-} == seems-off ]]; then
        if [[ -o emacs || -o vi ]]; then __aish_editing=''; else __aish_editing=unwanted && builtin set -o emacs; fi
    elif [[ ! -o emacs && ! -o vi ]]; then
        # No readline, no keys. A hook cannot turn it back on, so aish types the command.
        __aish_forget_next_line
        __aish_sync no-readline
        builtin return 0
    fi
    __aish_hide_prompt
    [[ -z ${__aish_why-} ]] || builtin return 0
    __aish_take_readline
    # A later hook, or a substitution in PS1, may read the terminal. Then aish must keep its next key for readline.
    if [[ ${PROMPT_COMMAND[*]} != *"$__aish_prompt_command" || $__aish_real_ps1 == *[\(\`]* ]]; then
        __aish_sync prompting
    else
        __aish_sync finished
    fi
    builtin return 0
}

# Keys. Each is called with "$_" as its last argument, which is how $_ survives.

# Readline has started. The key's binding puts bash's stderr on our stdin.
__aish_ready() {
    builtin local __aish_flags=''
    # A hook's `read -e`, since the prompt is yet to be expanded. Depth alone is no sign: Ctrl-C can leave it too high.
    if [[ ${#FUNCNAME[@]} -gt 2 && -R PS1 && -z $__aish_prompt && $__aish_ps1 == "$__aish_stand_in" ]]; then
        __aish_say asking
        builtin return 0
    fi
    [[ -z ${__aish_untrap-} ]] || { builtin eval "$__aish_untrap"; __aish_untrap=''; }
    ((__aish_version >= 501)) || __aish_status=$1 # there our hook was given the status of the user's
    __aish_restore_prompt
    __aish_place_hook
    builtin export -n __aish_status __aish_prompt __aish_step_1 __aish_step_2 # under `set -a`
    [[ ! -t 0 ]] || __aish_flags+=' echoes'
    [[ ! -o vi ]] || __aish_flags+=' vi'
    [[ -z ${__aish_editing-} ]] || __aish_flags+=' unedited'
    [[ ! -o history ]] || __aish_flags+=' history'
    [[ ${HISTSIZE-} != 0 && ${HISTFILE:-/dev/null} != /dev/null ]] || __aish_flags+=' traceless'
    [[ ${PROMPT_COMMAND[*]} == ?($'\n')"$__aish_prompt_command" ]] || __aish_flags+=' hooked'
    [[ -z ${PS0-}$__aish_debug_trap ]] || __aish_flags+=' preexec'
    [[ ${PS0-} != *']'[16]'33;C'* ]] || __aish_flags+=' marking'
    ((__aish_version >= 501)) || __aish_flags+=' old'
    ((__aish_version >= 502)) || __aish_flags+=' one-alarm'
    # PWD may have been assigned, or its folder moved away and another made in its place.
    builtin local __aish_cwd="${PWD-}"
    [[ $__aish_cwd -ef . ]] || __aish_cwd=$(/bin/pwd -P) || __aish_cwd=${PWD-}
    # bash-preexec takes ignorespace out of HISTCONTROL for its own ends, but the user still means it.
    builtin local __aish_control="${HISTCONTROL-}${__bp_inside_precmd+:${__aish_histcontrol-}}"
    builtin local __aish_ps2='> ' # unless PS2 is plain, since this expands it at every prompt
    [[ ${PS2-\$} == *[\$\`]* ]] || __aish_ps2=${PS2@P}
    __aish_say ready "$__aish_status" "$__aish_cwd" "$__aish_prompt" "$__aish_flags" \
        "${HISTFILE-}" "$__aish_control" "${HISTIGNORE-}" "${HISTCMD-0}" "$__aish_ps2" "${TMOUT-}"
    __aish_prompt=''
}

# Evaluate a message from aish. It calls one of the functions in the next section.
__aish_obey() {
    builtin local REPLY __aish_message
    __aish_last_argument=$1
    __aish_read
    builtin printf -v __aish_message %b "$REPLY"
    builtin eval "$__aish_message"
    __aish_say obeyed
}

# Report the line that a completion or a key of the user's has left.
__aish_report_line() {
    # Before 5.0 READLINE_POINT counts bytes, and so does the slice in the C locale.
    ((__aish_version >= 500)) || builtin local LC_ALL=C
    __aish_say line "${READLINE_LINE:0:READLINE_POINT}" "${READLINE_LINE:READLINE_POINT}"
    READLINE_LINE='' READLINE_POINT=0
    __aish_take_readline # the key may have switched the mode
    __aish_sync finished
}

# Give the line back to aish's editor.
__aish_return_line() {
    __aish_say returned "$READLINE_LINE" "$1"
    READLINE_LINE='' READLINE_POINT=0
}

# Readline's own prompt is in order at PS2 and in `read -e`. As the main prompt it means that our hook was removed or
# skipped. This puts the hook back, and succeeds in that case.
__aish_had_lost_hook() {
    [[ ${PROMPT_COMMAND[*]} != *"$__aish_prompt_command"* || -n $__aish_prompt ]] ||
        [[ -R PS1 && $__aish_ps1 != "$__aish_stand_in" ]] || builtin return 1
    __aish_place_hook
    ((${#FUNCNAME[@]} <= 3))
}

# No line may run before aish has routed it.
__aish_guard_enter() {
    ! __aish_had_lost_hook || __aish_return_line entered
}

__aish_answer_probe() {
    if __aish_had_lost_hook; then __aish_say lost; elif [[ -z ${__aish_why-} ]]; then __aish_say alive; fi
}

__aish_edit_line() {
    builtin local __aish_file __aish_modes
    __aish_file=$(command mktemp "${TMPDIR:-/tmp}/aish-XXXXXX") || builtin return 0
    builtin printf '%s\n' "$READLINE_LINE" >|"$__aish_file"
    __aish_modes=$(command stty -g)
    command stty icanon echo icrnl # readline has turned these off
    if builtin eval "${VISUAL:-${EDITOR:-vi}}" '"$__aish_file"' >/dev/tty 2>&1; then
        READLINE_LINE=$(<"$__aish_file")
        __aish_say field saved
    fi
    command stty "$__aish_modes"
    command rm -f -- "$__aish_file"
}

__aish_take_readline() {
    [[ -n ${__aish_knows_readline-} ]] || __aish_look_at_readline
    __aish_keymaps=(emacs)
    [[ ! -o vi ]] || __aish_keymaps=(vi-insert vi-command)
    for __aish_keymap in "${__aish_keymaps[@]}"; do __aish_bind_keys; done
    # The switch-off of bracketed paste marks the end of readline's echo. Readline must draw nothing of its own.
    builtin bind 'set enable-bracketed-paste on' 'set show-mode-in-prompt off'
}

# The next three functions bind in __aish_keymap.

# Make private key number $1 call $2, quietly or with the redirections $3.
__aish_bind_call() {
    builtin bind -m "$__aish_keymap" -x '"\e['"$1"'~": { __aish_shielded '"$2; } ${3-$__aish_quietly}$__aish_or_leave"
}

# At every prompt, since a command or a hook may have taken them away. Each costs time, so the rest wait until used.
__aish_bind_keys() {
    __aish_bind_call 7771 '__aish_ready "$?" "$_"' "<&2 $__aish_quietly"
    __aish_bind_call 7772 '__aish_obey "$_"' "$__aish_obey_quietly"
    __aish_bind_call 7774 '__aish_return_line "" "$_"'
    __aish_bind_enter_keys
}

__aish_bind_enter_keys() {
    # Braces are a syntax error at PS2.
    builtin bind -m "$__aish_keymap" -x '"\e[7775~": __aish_shielded __aish_guard_enter "$_"'"$__aish_or_leave"
    builtin bind -m "$__aish_keymap" -x '"\e[z": __aish_shielded __aish_answer_probe "$_"'"$__aish_or_leave"
    # The way out, as a macro, since it is needed when every `bind -x` is gone. Enter is dead then, too.
    builtin bind -m "$__aish_keymap" '"\e[y": "\C-u \\eval \"$__aish_leave\"\e[7776~"' '"\e[7776~": accept-line'
}

# At the start, and after a line that may have bound keys. Note the two settings that we override, and guard the keys
# that accept a line, unless the user has found another use for them. In every keymap, since a command may switch.
__aish_look_at_readline() {
    builtin local __aish_enter='"\e[7775~\e[7776~"' __aish_key __aish_found
    __aish_found=$(
        builtin bind -v -m emacs -q operate-and-get-next
        for __aish_keymap in emacs vi-insert vi-command; do
            builtin printf '<%s ' "$__aish_keymap"
            builtin bind -m "$__aish_keymap" -q accept-line
            builtin printf '%s>' "$__aish_keymap"
        done
    )
    __aish_chosen=('set enable-bracketed-paste on' 'set show-mode-in-prompt off') # before 5.1, off was nobody's choice
    [[ $__aish_found != *'-paste off'* || $__aish_version -lt 501 ]] || __aish_chosen[0]='set enable-bracketed-paste off'
    [[ $__aish_found != *'-in-prompt on'* ]] || __aish_chosen[1]='set show-mode-in-prompt on'
    for __aish_keymap in emacs vi-insert vi-command; do
        __aish_bind_enter_keys
        for __aish_key in '"\C-m"' '"\C-j"'; do
            [[ $__aish_found != *"<$__aish_keymap "*"$__aish_key"*"$__aish_keymap>"* ]] ||
                builtin bind -m "$__aish_keymap" "$__aish_key: $__aish_enter"
        done
        # Ctrl-C can cut __aish_sync short, and then the sentinel reaches readline.
        builtin bind -m "$__aish_keymap" '"\e[7770'"$__aish_nonce"'\036": redraw-current-line'
    done
    [[ $__aish_found != *'"\C-o"'*'<emacs '* ]] || builtin bind -m emacs '"\C-o": '"$__aish_enter"
    __aish_has_keys=yes __aish_knows_readline=yes
}

# What aish can ask for

# Put $1$2 in readline's buffer, with the cursor between them.
__aish_set_line() {
    ((__aish_version >= 500)) || builtin local LC_ALL=C
    READLINE_LINE=$1${2-} READLINE_POINT=${#1}
}

# Make the next private key press the keys $1 and then report the line. The other arguments are bindings. A macro does
# not travel through the terminal, where a program that those keys start would read it.
__aish_prepare_keys() {
    for __aish_keymap in emacs vi-insert vi-command; do
        __aish_bind_call 7773 '__aish_report_line "$__aish_last_argument"'
        __aish_bind_call 7780 '__aish_edit_line "$_"'
        builtin bind -m "$__aish_keymap" '"\e[7777~": complete' '"\e[7778~": insert-completions'
        builtin bind -m "$__aish_keymap" '"\e[7776\n": accept-line'
    done
    builtin bind 'set completion-query-items 0' 'set page-completions off' # or readline would ask
    builtin bind "${@:2}" '"\e[7779~": "'"$1"'\e[7773~"'
}

# Until the next "ready", Ctrl-C only makes the innermost function of a completer return. Untrapped, it would set $?.
__aish_trap_interrupts() {
    [[ -n ${__aish_untrap-} ]] || __aish_untrap="builtin trap - INT; $(builtin trap -p INT)"
    builtin trap '[[ ${FUNCNAME:-__aish_} == __aish_* ]] || builtin return 130' INT
}

__aish_expect_rebinding() {
    builtin bind "${__aish_chosen[@]}"
    __aish_knows_readline=''
}

# The user has turned line editing off. In a sourced file this changes only the option, and readline stays in charge.
__aish_show_editing_off() {
    builtin . /dev/stdin <<<'builtin set +o emacs' && __aish_editing=seems-off
}

__aish_read_inputrc() {
    __aish_expect_rebinding
    builtin bind -f "${INPUTRC:-$HOME/.inputrc}"
}

__aish_take_next_line_literally() {
    [[ ! -o histexpand ]] || __aish_after_line+='builtin set -H;'
    builtin set +H
}

__aish_forget_next_line() {
    if [[ -n ${HISTIGNORE+set} ]]; then
        __aish_after_line+="HISTIGNORE=${HISTIGNORE@Q};"
    else
        __aish_after_line+='builtin unset HISTIGNORE;'
    fi
    HISTIGNORE='*'
}

# The next line is an empty one of aish's own. For that the user's hooks do not run, and the prompt stays $1.
__aish_skip_prompt_hooks() {
    __aish_may_place_hook || builtin return 0
    __aish_kept_prompt=$1
    builtin local __aish_slot __aish_name=PROMPT_COMMAND
    for __aish_slot in "${!PROMPT_COMMAND[@]}"; do
        ((__aish_version < 501)) || __aish_name="PROMPT_COMMAND[$__aish_slot]"
        __aish_after_line+="$__aish_name=${PROMPT_COMMAND[__aish_slot]@Q};"
        [[ ${!__aish_name} == "$__aish_prompt_command" ]] || builtin printf -v "$__aish_name" :
    done
    __aish_place_hook
}

__aish_keep_private() {
    [[ ${__aish_ask_options-} != *"'--private'" ]] || builtin unset HISTFILE
}

# The next line is `exec bash`. An alias lets the new bash start with this file, and history keep the line as typed.
__aish_follow_exec() {
    [[ -z $__aish_hooks ]] || builtin alias exec=__aish_exec
}

__aish_exec() {
    builtin unalias exec
    builtin export __aish_nonce __aish_hooks __aish_launcher __aish_ask_options __aish_startup=rc __aish_rcfile=''
    [[ ${2-} == -l || ${2-} == --login ]] || builtin exec "$1" --rcfile "$__aish_hooks"
    builtin export __aish_startup=profile __aish_bash="$BASH" __aish_env="${ENV-}" ENV='${__aish_hooks}'
    builtin exec "$1" --login --posix
}

# Answer with: functions, builtins, options, exports, readline, then a kind, a name and a value for each alias and
# variable. With $1, also the text of the functions that are not completion helpers.
__aish_facts() {
    builtin local __aish_name __aish_names __aish_fields
    __aish_fields=("$(builtin compgen -A function)" "$(builtin compgen -b)" "$__aish_options:$BASHOPTS")
    __aish_fields+=("$(builtin compgen -e)" "$(__aish_readline)")
    for __aish_name in "${!BASH_ALIASES[@]}"; do
        __aish_fields+=(alias "$__aish_name" "${BASH_ALIASES[$__aish_name]}")
    done
    builtin mapfile -t __aish_names <<<"$(builtin compgen -v -X '__aish_*')"
    for __aish_name in "${__aish_names[@]}"; do
        case $__aish_name in
            REPLY | RANDOM | SRANDOM | BASH_COMMAND | READLINE_*) ;;
            *) __aish_fields+=(variable "$__aish_name" "${!__aish_name:0:65536}") ;;
        esac
    done
    [[ -z $1 ]] || __aish_fields+=(definitions '' "$(__aish_definitions)")
    __aish_say field "${__aish_fields[@]}"
}

# The settings, and for each keymap in use its name, functions, macros and commands.
__aish_readline() {
    builtin bind -v
    builtin printf '%s\n' "${__aish_chosen[@]}"
    for __aish_keymap in "${__aish_keymaps[@]}"; do
        builtin printf '\036\n%s' "$__aish_keymap"
        for __aish_name in -p -s -X; do
            builtin printf '\036\n'
            builtin bind -m "$__aish_keymap" "$__aish_name"
        done
    done
}

__aish_definitions() {
    IFS=$'\n'
    builtin set -f
    for __aish_name in $(builtin compgen -A function -X '_*'); do
        builtin printf '\036%s\n' "$__aish_name"
        builtin declare -f -- "$__aish_name"
    done
}

# Answer if the line $1 matches one of the patterns that follow it.
__aish_matches() {
    builtin local __aish_pattern
    for __aish_pattern in "${@:2}"; do
        # shellcheck disable=SC2053
        [[ $1 != $__aish_pattern ]] || __aish_say field yes
    done
}

# For a remote host. Run a program with $1 as its input, in printf's escapes. Answer with its output, split at each
# NUL, and then its status. The substitution keeps it out of job control.
__aish_run_helper() {
    builtin : "$(
        { builtin printf %b "$1" | command "${@:2}" 2>&1; builtin printf '\0%s' "${PIPESTATUS[1]}"; } |
            { builtin mapfile -d '' __aish_parts && __aish_say field "${__aish_parts[@]}"; }
    )"
}

# `ask`. It is given the variables that are not exported too, so that it can mask the secrets among them.
__aish_ask() (
    builtin set +eu
    if [[ -z $__aish_launcher ]]; then
        builtin echo 'aish: ask is off on a remote host; run the command, then ask at the prompt' >&2
        builtin exit 1
    fi
    builtin mapfile -t __aish_names <<<"$(builtin compgen -v)"
    for __aish_name in "${__aish_names[@]}"; do
        [[ $__aish_name == BASH* || $__aish_name == SHELLOPTS || $__aish_name == _* || -n ${!__aish_name:4096} ]] ||
            builtin export "${__aish_name?}"
    done
    builtin eval 'builtin exec "$__aish_launcher" '"${__aish_ask_options-}"' --ask="$1"'
)

# After the start-up files. $1 is the output of `trap -p DEBUG`.
__aish_settle_in() {
    __aish_place_hook
    __aish_wrap_debug_trap "$1"
    # The probe is among these, and a hook may use `read -e` before ours has first run.
    for __aish_keymap in emacs vi-insert; do __aish_bind_enter_keys; done
    __aish_histcontrol=${HISTCONTROL-}
    builtin type -t ask || builtin eval 'ask() { __aish_ask "$*"; }'
}

# Before the start-up files as well, since Ctrl-C in one of them skips the rest of this file.
__aish_place_hook 2>/dev/null
__aish_say starting
builtin eval "$__aish_read_startup_files"
# They may have broken any function of ours.
{ \printf '\e]7777;%s;started.\a' "$__aish_nonce" >/dev/tty || \:; } 2>&-
{
    __aish_='' builtin trap -p DEBUG >&-
    __aish_shielded __aish_settle_in "${__aish_no_trap[$?]-$(builtin trap -p DEBUG)}"
} >/dev/null 2>&1 19>&1 || \eval "$__aish_leave"
