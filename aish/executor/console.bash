# shellcheck shell=bash disable=SC2154,SC2329
#
# A login on a console. The profile may start a desktop, which needs the real terminal and not aish's second one. So this
# bash reads it there. If it is still alive afterwards, it hands all that the profile has set to aish, as bash code.

__aish_carry() {
    builtin shopt -s extglob
    builtin echo 'builtin shopt -s extglob' # the functions may need it to be parsed
    for __aish_name in $(builtin compgen -A function -X '__aish_*'); do builtin declare -f -- "$__aish_name"; done
    builtin echo 'builtin shopt -u extglob'
    for __aish_name in $(builtin compgen -v -X "$__aish_bashs_own"); do builtin declare -p "$__aish_name"; done
    builtin printf '%s\n' "${__aish_bindings[@]}"
    builtin complete -p
    builtin echo "$1"
    while builtin read -r __aish_name; do
        [[ $__aish_options_before$'\n' == *"$__aish_name"$'\n'* ]] || builtin echo "$__aish_name"
    done <<<"$2"
    builtin alias -p
}

# The last two are given their values by the aish that follows.
__aish_bashs_own='@(_|__aish_*|BASH!(_COMPLETION*|_ENV)|DIRSTACK|EPOCH*|?(E)UID|FUNCNAME|GROUPS|HISTCMD|LINENO|PIPESTATUS'
__aish_bashs_own+='|PPID|?(S)RANDOM|SECONDS|SHELLOPTS|SHLVL|COLUMNS|LINES|GPG_TTY|SSH_TTY)'
__aish_options_before=$(set +o; shopt -p) __aish_bindings=()
# What readline lists cannot all be read in again, so the calls are kept.
bind() { __aish_bindings+=("builtin bind ${*@Q} >/dev/null 2>&1"); builtin bind "$@"; }
builtin eval "$__aish_read_startup_files"
builtin unset -f bind

# ble.sh would make this plain bash in any case.
if [[ -z ${BLE_VERSION-} ]]; then
    __aish_traps=$(\builtin trap -p) __aish_options=$(\builtin shopt -p; \builtin set +o)
    __aish_carried=$(\builtin set +eu; IFS=$'\n'; __aish_carry "$__aish_traps" "$__aish_options")
    \builtin unset __aish_traps __aish_options __aish_bindings
    \builtin export -n __aish_carried
    { __aish_carried=$__aish_fd \builtin exec "$__aish_launcher" --login; } {__aish_fd}<<<"$__aish_carried"
fi
