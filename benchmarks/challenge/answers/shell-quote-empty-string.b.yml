edits: []
tests:
  test/quote_empty_positions.js: |
    'use strict';

    var test = require('tape');
    var shell = require('../');

    test('quote keeps empty arguments in any position', function (t) {
    	[
    		[[''], "''"],
    		[['', 'a'], "'' a"],
    		[['a', ''], "a ''"],
    		[['a', '', '', 'b'], "a '' '' b"],
    		[['a b', '', "it's", ''], "'a b' '' \"it's\" ''"],
    		[['git', 'commit', '-m', '', 'file'], "git commit -m '' file"]
    	].forEach(function (c) {
    		var line = shell.quote(c[0]);
    		t.equal(line, c[1]);
    		t.deepEqual(shell.parse(line), c[0]);
    		t.deepEqual(shell.parse(line, function () { return 'x'; }), c[0]);
    	});
    	t.end();
    });

    test('quote does not treat other values as empty', function (t) {
    	t.equal(shell.quote([]), '');
    	t.equal(shell.quote([0, false, null, undefined]), '0 false null undefined');
    	t.equal(shell.quote([' a ']), "' a '");
    	t.end();
    });

    test('quote keeps empty arguments beside operators', function (t) {
    	t.equal(shell.quote(['', { op: '|' }, '']), "'' \\| ''");
    	t.end();
    });
  test/quote_whitespace.js: |
    'use strict';

    var test = require('tape');
    var shell = require('../');

    test('quote preserves whitespace-only arguments', function (t) {
    	t.equal(shell.quote([' ']), "' '", 'space');
    	t.equal(shell.quote(['   ']), "'   '", 'several spaces');
    	t.equal(shell.quote(['\t']), "'\t'", 'tab');
    	t.equal(shell.quote(['\n']), "'\n'", 'newline');

    	var cut = ['cut', '-d', ' ', '-f', '1'];
    	t.deepEqual(shell.parse(shell.quote(cut)), cut, 'a space delimiter survives a round trip');

    	var tr = ['tr', '\n', '\t'];
    	t.deepEqual(shell.parse(shell.quote(tr)), tr, 'newline and tab survive a round trip');
    	t.end();
    });
