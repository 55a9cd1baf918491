edits: []
tests:
  test/quote_empty_edges.js: |
    'use strict';

    var test = require('tape');
    var quote = require('../').quote;
    var parse = require('../').parse;

    test('an empty commit message parses back into five arguments', function (t) {
    	var args = ['git', 'commit', '-m', '', 'file'];
    	t.equal(quote(args), "git commit -m '' file");
    	t.deepEqual(parse(quote(args)), args);
    	t.deepEqual(parse(quote(args), { a: 'b' }), args);
    	t.deepEqual(parse(quote(args), function () { return 'b'; }), args);
    	t.deepEqual(parse(quote(args), {}, { escape: '^' }), args);
    	t.end();
    });

    test('lone and consecutive empty arguments', function (t) {
    	t.equal(quote(['']), "''");
    	t.equal(quote(['', '', '']), "'' '' ''");
    	t.deepEqual(parse(quote([''])), ['']);
    	t.deepEqual(parse(quote(['', '', ''])), ['', '', '']);
    	t.end();
    });

    test('empty arguments beside quoted and escaped ones', function (t) {
    	[' ', '\t', '\n', 'a b', "it's", '"', "''", '""', '$x', '#', ';', 'a\\b'].forEach(function (s) {
    		var args = ['', s, '', s, ''];
    		t.deepEqual(parse(quote(args)), args, JSON.stringify(s));
    	});
    	t.equal(quote(['', { op: '|' }, '']), "'' \\| ''");
    	t.end();
    });

    test('empty arguments survive parsing and nested quoting', function (t) {
    	t.equal(quote(parse('a "" \'\' "$UNSET" b')), "a '' '' '' b");
    	var outer = parse(quote(['sh', '-c', quote(['a', '', 'b'])]));
    	t.deepEqual(parse(outer[2]), ['a', '', 'b']);
    	t.end();
    });

    test('other falsy values are not empty arguments', function (t) {
    	t.equal(quote([0, false, null, undefined, NaN]), '0 false null undefined NaN');
    	t.equal(quote([]), '');
    	t.end();
    });
