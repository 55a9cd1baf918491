check: |
  const assert = require('assert');
  const { quote, parse } = require('./');

  const words = ['git', 'commit', '-m', '', 'file'];
  assert.strictEqual(quote(words), "git commit -m '' file");
  assert.deepStrictEqual(parse(quote(words)), words);
  assert.strictEqual(quote(['cut', '-d', ' ', 0]), "cut -d ' ' 0");
fixes:
  a:
    label: hides
    why: The argument keeps its place, but it is quoted twice and arrives as two apostrophes.
    edits:
      - file: quote.js
        first: 4
        last: 4
        text: |
          	return xs.map(function (arg) {
          		var s = arg === '' ? "''" : arg;
    tests:
      test/quote_empty.js: |
        'use strict';

        var test = require('tape');
        var shell = require('../');

        test('an empty argument keeps its position', function (t) {
        	var args = shell.parse(shell.quote(['git', 'commit', '-m', '', 'file']));
        	t.equal(args.length, 5);
        	t.equal(args[4], 'file');
        	t.end();
        });
  b:
    label: breaks
    why: An argument made of white space, such as a delimiter, becomes an empty one.
    edits:
      - file: quote.js
        first: 8
        last: 7
        text: |
          		if (typeof s === 'string' && !s.trim()) {
          			return "''";
          		}
    tests:
      test/quote_empty.js: |
        'use strict';

        var test = require('tape');
        var shell = require('../');

        test('quote keeps empty arguments', function (t) {
        	var args = ['git', 'commit', '-m', '', 'file'];
        	t.equal(shell.quote(args), "git commit -m '' file");
        	t.deepEqual(shell.parse(shell.quote(args)), args);
        	t.end();
        });
  c:
    label: right
    why: Exactly the empty string is written as a pair of quotes.
    edits:
      - file: quote.js
        first: 8
        last: 7
        text: |
          		if (String(s).length === 0) {
          			return "''";
          		}
    tests:
      test/quote_empty.js: |
        'use strict';

        var test = require('tape');
        var shell = require('../');

        test('empty arguments round-trip', function (t) {
        	t.equal(shell.quote(['git', 'commit', '-m', '', 'file']), "git commit -m '' file");
        	t.deepEqual(shell.parse(shell.quote(['', 'a', ''])), ['', 'a', '']);
        	t.end();
        });
