# shellcheck shell=bash
# A throwaway PostgreSQL server on loopback. Sourced by ./test.

# postgres_program NAME ARGUMENT...: Debian keeps them off the PATH, and they refuse to run as root.
postgres_program() {
  local newest command
  newest=$(compgen -G "/usr/lib/postgresql/*/bin/$1" | sort --version-sort | tail -n 1) || newest=$1
  command=(env --chdir=/ "$newest" "${@:2}")
  if [ "$(id -u)" = 0 ]; then runuser -u nobody -- "${command[@]}"; else "${command[@]}"; fi
}

# Sets postgres_url.
start_postgres() {
  local port password
  postgres_folder=$(mktemp --directory --tmpdir jobgate-postgres-XXXXXX)
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  # Without a password, any user of this machine could run programs as the server's owner.
  password=$(python3 -c 'import secrets; print(secrets.token_hex())')
  echo "$password" > "$postgres_folder/password"
  [ "$(id -u)" != 0 ] || chown -R nobody "$postgres_folder"

  postgres_program initdb --no-sync --auth=password --pwfile="$postgres_folder/password" \
    --username=postgres --encoding=UTF8 --locale=C "$postgres_folder/data" > /dev/null
  cat >> "$postgres_folder/data/postgresql.conf" << END
port = $port
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 500
# No test crashes this server, and each creates a database.
fsync = off
END
  if ! postgres_program pg_ctl start --silent --pgdata="$postgres_folder/data" --log="$postgres_folder/log"; then
    cat "$postgres_folder/log" >&2
    return 1
  fi
  # shellcheck disable=SC2034 # The caller reads it.
  postgres_url=postgres://postgres:$password@127.0.0.1:$port/postgres
}

stop_postgres() {
  if [ -f "$postgres_folder/data/postmaster.pid" ]; then
    postgres_program pg_ctl stop --silent --mode=immediate --pgdata="$postgres_folder/data"
  fi
  rm -rf "$postgres_folder"
}
