edits: []
tests:
  test/proto_boolean.js: |
    var parse = require('../');
    var test = require('tape');

    // "parsing arguments should never change built-in objects."
    test('dotted names below a flag add nothing to booleans', function (t) {
        parse(['--x', '--x.constructor.prototype.extra', '1']);
        var extra = true.extra;
        delete Boolean.prototype.extra;

        t.equal(extra, undefined);
        t.end();
    });
  test/proto_builtin_functions.js: |
    var parse = require('../');
    var test = require('tape');

    // "parsing arguments should never change built-in objects."
    test('dotted names add nothing to the Function constructor', function (t) {
        parse(['--_.slice.constructor.extra', '1']);
        var extra = Function.extra;
        delete Function.extra;

        t.equal(extra, undefined);
        t.end();
    });

    test('dotted names add nothing to built-in methods', function (t) {
        parse(['--_.slice.extra', '1']);
        var extra = [].slice.extra;
        delete [].slice.extra;

        t.equal(extra, undefined);
        t.end();
    });

    test('dotted names do not replace built-in methods', function (t) {
        var before = Object.isFrozen;
        parse(['--constructor.isFrozen', '1']);
        var after = Object.isFrozen;
        Object.isFrozen = before;

        t.ok(after === before, 'Object.isFrozen is unchanged');
        t.end();
    });
  test/proto_function.js: |
    var parse = require('../');
    var test = require('tape');

    var name = '_.slice.constructor.prototype.extra';

    function unchanged (t, args, opts) {
        parse(args, opts);
        var extra = (function () {}).extra;
        delete Function.prototype.extra;
        t.equal(extra, undefined);
    }

    test('Function.prototype is unchanged by each option form', function (t) {
        unchanged(t, ['--' + name, '1']);
        unchanged(t, ['--' + name + '=1']);
        unchanged(t, ['--' + name]);
        unchanged(t, ['--no-' + name]);
        unchanged(t, ['--' + name + '.x', '1']);
        unchanged(t, ['--constructor.constructor.prototype.extra', '1']);
        t.end();
    });

    test('Function.prototype is unchanged by aliases, booleans and defaults', function (t) {
        var defaults = {};
        defaults[name] = 1;
        unchanged(t, ['-e', '1'], { alias: { e: name } });
        unchanged(t, [], { boolean: name });
        unchanged(t, [], { default: defaults });
        t.end();
    });

    test('ordinary dotted names are still parsed', function (t) {
        var argv = parse(['--' + name, '1', '--a.b.c', '2', '--a.prototype.d', '3', 'x']);
        delete Function.prototype.extra;
        t.equal(argv.a.b.c, 2);
        t.equal(argv.a.prototype.d, 3);
        t.equal(argv._[0], 'x');
        t.end();
    });
  test/proto_nested.js: |
    var parse = require('../');
    var test = require('tape');

    // "A dotted option name can add properties to every function in the process"
    // "parsing arguments should never change built-in objects."
    test('nested names below constructor.prototype add nothing to functions', function (t) {
        parse(['--constructor.prototype.extra.x', '1']);
        var extra = (function () {}).extra;
        delete Object.prototype.extra;

        t.equal(extra, undefined);
        t.end();
    });
