edits:
- file: test.js
  first: 916
  last: 915
  text: |
    require('./test-del-missing-array-key');
    require('./test-del-null-paths');
tests:
  test-del-missing-array-key.js: |
    'use strict';
    var expect = require('chai').expect,
      objectPath = require('./index.js');

    describe('del with a key that an array does not have', function() {
      it('leaves the items of the array alone', function() {
        var obj = {users: [{email: 'a'}, {email: 'b'}], tags: ['x', 'y']};
        objectPath.del(obj, 'users.email');
        objectPath.del(obj, 'tags.-1');
        expect(obj).to.deep.equal({users: [{email: 'a'}, {email: 'b'}], tags: ['x', 'y']});
      });
    });
  test-del-null-paths.js: |
    'use strict';
    var expect = require('chai').expect,
      objectPath = require('./index.js');

    describe('del on paths that end in null', function() {
      it('removes the property and returns the object', function() {
        var user = {email: null};
        expect(objectPath.del(user, 'email')).to.equal(user);
        expect(user).to.deep.equal({});
      });

      it('removes null array items', function() {
        var list = [null, 'a', null, 'b'];
        objectPath.del(list, 0);
        objectPath.del({list: list}, 'list.1');
        expect(list).to.deep.equal(['a', 'b']);
      });

      it('accepts an array path', function() {
        var obj = {a: [{'dot.dot': null, b: 1}]};
        objectPath.del(obj, ['a', 0, 'dot.dot']);
        expect(obj).to.deep.equal({a: [{b: 1}]});
      });

      it('works on a bound object and with inherited properties', function() {
        var proto = {shared: {a: null}};
        var obj = Object.create(proto);
        obj.email = null;
        objectPath(obj).del('email');
        objectPath.withInheritedProps.del(obj, 'shared.a');
        expect(Object.keys(obj)).to.deep.equal([]);
        expect(proto).to.deep.equal({shared: {}});
      });

      it('leaves an inherited null alone by default', function() {
        var proto = {email: null, shared: {a: null}};
        objectPath.del(Object.create(proto), 'email');
        objectPath.del(Object.create(proto), 'shared.a');
        expect(proto).to.deep.equal({email: null, shared: {a: null}});
      });

      it('ignores missing properties and indexes past the end', function() {
        var obj = {a: null, list: [null]};
        ['b', 'b.c', 'a.b', 'list.1', 'list.0.a'].forEach(function(path) {
          objectPath.del(obj, path);
        });
        expect(obj).to.deep.equal({a: null, list: [null]});
      });
    });
