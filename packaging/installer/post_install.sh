#!/bin/sh
# Gives the user the menu entry, the icon, the .apr file type and the two commands.
set -eu

data=${XDG_DATA_HOME:-$HOME/.local/share}
for file in applications/apr-studio.desktop icons/hicolor/scalable/apps/apr-studio.svg mime/packages/apr-studio.xml; do
    install -D -m 644 "$PREFIX/share/$file" "$data/$file"
done
sed -i '/^Exec=/d' "$data/applications/apr-studio.desktop"
printf 'Exec="%s/bin/apr-studio" %%F\n' "$PREFIX" >>"$data/applications/apr-studio.desktop"
# A machine without a desktop has neither tool, and needs neither.
update-mime-database "$data/mime" >/dev/null 2>&1 || true
update-desktop-database "$data/applications" >/dev/null 2>&1 || true

# Links, because the folder bin also has the libraries' own tools, which should not come onto the PATH.
commands=$HOME/.local/bin
mkdir -p "$commands"
for program in apr apr-studio; do
    if [ -e "$commands/$program" ]; then
        echo "$commands/$program exists and is left as it is; the new one is $PREFIX/bin/$program"
    else
        ln -sf "$PREFIX/bin/$program" "$commands/$program"
    fi
done
