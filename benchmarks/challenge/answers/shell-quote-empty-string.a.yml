edits: []
tests:
  test/quote_empty_round_trip.js: |
    'use strict';

    var test = require('tape');
    var shell = require('../');

    // From the report: "Expected `git commit -m '' file`, which parses back into five arguments."
    test('an empty argument is quoted as \'\' and parses back as an empty string', function (t) {
    	var args = ['git', 'commit', '-m', '', 'file'];
    	var line = shell.quote(args);

    	t.equal(line, "git commit -m '' file");
    	t.deepEqual(shell.parse(line), args);
    	t.end();
    });
  test/quote_near_empty.js: |
    'use strict';

    var test = require('tape');
    var shell = require('../');

    test('falsy values are not quoted as empty arguments', function (t) {
    	t.equal(shell.quote([0, false, null, undefined]), '0 false null undefined');
    	t.end();
    });

    test('whitespace and literal quote pairs survive a round trip', function (t) {
    	[' ', '\t', "''", '""'].forEach(function (arg) {
    		t.deepEqual(shell.parse(shell.quote(['a', arg, 'b'])), ['a', arg, 'b']);
    	});
    	t.end();
    });

    test('an empty pair of quotes parses as an empty argument', function (t) {
    	t.deepEqual(shell.parse("git commit -m '' file"), ['git', 'commit', '-m', '', 'file']);
    	t.end();
    });
