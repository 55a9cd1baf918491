"""Whole jobs on an app, through the command line, with a script in the model's place."""

import subprocess

import pytest

from tests.support.jobs import User
from tests.support.repos import Repo, content_of, write

TEMPLATE = "@react-native-community/template@0.87.2"
LABEL = """
    import { Text } from 'react-native';

    export function CartLabel({ count }: { count: number }) {
      return <Text>{`${count} items`}</Text>;
    }
"""
LABEL_FIX = {"CartLabel.tsx": LABEL.replace("`${count} items`", "`${count} ${count === 1 ? 'item' : 'items'}`")}
LABEL_TEST = {
    "__tests__/CartLabel.test.tsx": """
        import { act, create, ReactTestRenderer } from 'react-test-renderer';
        import { CartLabel } from '../CartLabel';

        test('one item is singular', async () => {
          let label: ReactTestRenderer | undefined;
          await act(() => {
            label = create(<CartLabel count={1} />);
          });
          expect(label?.toJSON()).toMatchObject({ children: ['1 item'] });
        });
    """
}


@pytest.fixture
def developer(own_environment, tmp_path, monkeypatch, capfd):
    """Gives a function that makes the user of an app's repository."""

    def of(repo):
        monkeypatch.chdir(repo.path)
        return User(repo, tmp_path, capfd)

    return of


def fix(user, test, *repairs, options=()):
    def turn(files):
        return {"files": {name: content_of(text).decode() for name, text in files.items()}}

    agent = user.agent(reproduce=[turn(test)], repair=list(map(turn, repairs)))
    return user.ask("fix", "A cart with one item has the wrong label", *agent, *options)


def gates_of(answer):
    return {gate["name"]: gate for gate in answer["gates"]}


def react_native_app(folder, files=None):
    """The official template, downloaded, with a component that has a bug."""
    subprocess.run(["npm", "install", "--prefix", folder, "--no-save", "--ignore-scripts", TEMPLATE], check=True)
    app = (folder / "node_modules/@react-native-community/template/template").rename(folder / "app")
    for path in [*app.glob("_[a-z]*"), *app.glob("ios/_*")]:  # npm would not pack them under their real names
        path.rename(path.with_name(f".{path.name[1:]}"))
    screen = (app / "App.tsx").read_text()
    screen = screen.replace("<AppContent />", "<AppContent />\n      <CartLabel count={1} />")
    screen = screen.replace("\nfunction App(", "import { CartLabel } from './CartLabel';\n\nfunction App(")
    write(app, {"App.tsx": screen})
    return Repo(app, {"CartLabel.tsx": LABEL, **(files or {})})
